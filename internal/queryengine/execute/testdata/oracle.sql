SELECT TOP 5 id FROM ora...[a"b] WHERE name IN ('it''s', N'東京') AND at >= '20270131 10:00' ORDER BY amount DESC
----
Server ora: SELECT t1."id" AS c0 FROM "HR"."a""b" t1 WHERE t1."name" IN ('it''s', UNISTR('\6771\4EAC')) AND t1."at" >= TO_DATE('2027-01-31 10:00:00', 'YYYY-MM-DD HH24:MI:SS') ORDER BY t1."amount" DESC NULLS LAST OFFSET 0 ROWS FETCH NEXT 5 ROWS ONLY

SELECT a.name, COUNT(*), SUM(b.amount) FROM ora...t a JOIN ora...u b ON a.id = b.id WHERE a.name LIKE 'a%' GROUP BY a.name
----
Server ora: SELECT t1."name" AS c0, COUNT(*) AS c1, SUM(t2."amount") AS c2 FROM "HR"."t" t1 INNER JOIN "HR"."u" t2 ON t1."id" = t2."id" WHERE t1."name" LIKE 'a%' GROUP BY t1."name"

SELECT id FROM ora...t WHERE name <> '' AND big / 2 > 3
----
Filter: name <> '' AND (big / 2) > 3
  Server ora: SELECT t1."id" AS c0, t1."big" AS c1, t1."name" AS c2 FROM "HR"."t" t1

UPDATE ora...t SET amount = 5 WHERE id = 1
----
Server ora: UPDATE "HR"."t" SET "amount" = 5.00 WHERE "HR"."t"."id" = 1
