SELECT amount FROM pg...orders WHERE id = 10
----
Server pg: SELECT t1."amount" FROM "public"."orders" AS t1 WHERE t1."id" = 10

SELECT TOP 3 id, UPPER(note) FROM pg...sales WHERE note LIKE 'a%z' AND amount * 2 > 1.5 ORDER BY id DESC
----
Compute: UPPER(note)
  Sort: id; Limit: 3
    Filter: note LIKE 'a%z'
      Server pg: SELECT t1."id", t1."note" FROM "public"."sales" AS t1 WHERE (t1."amount" * 2) > 1.5 AND t1."note" LIKE 'a%z%'

SELECT TOP 3 id, amount / 3 FROM pg...sales ORDER BY amount DESC
----
Compute: (amount / 3)
  Server pg: SELECT t1."id", t1."amount" FROM "public"."sales" AS t1 ORDER BY t1."amount" DESC NULLS LAST LIMIT 3

SELECT country, COUNT(*), AVG(credit) FROM maria...customers WHERE id + 1 > 2 GROUP BY country HAVING COUNT(*) > 1
----
Compute: AVG(sum, count)
  Server maria: SELECT t2.c2, t2.c4, t2.c5, t2.c6 FROM (SELECT t1.`country` AS c2, COUNT(*) AS c4, SUM(t1.`credit`) AS c5, COUNT(t1.`credit`) AS c6 FROM `db`.`customers` AS t1 WHERE ((CAST(t1.`id` AS SIGNED) + 1) * 4294967296 DIV 4294967296) > 2 GROUP BY t1.`country`) AS t2 WHERE t2.c4 > 1

SELECT name FROM maria...customers ORDER BY name
----
Sort: name
  Server maria: SELECT t1.`name` FROM `db`.`customers` AS t1

SELECT c.name FROM lite...customers c JOIN lite...orders o ON o.customer = c.id WHERE o.amount > 5 AND o.units = 1
----
Inner join: customer = id
  Server lite: SELECT t1."id", t1."name" FROM "customers" AS t1
    narrowed by the values of customer, if there are at most 10000
  Filter: amount > 5
    Server lite: SELECT t1."customer", t1."amount" FROM "orders" AS t1 WHERE t1."units" = 1

SELECT c.name, o.units FROM pg...orders o JOIN maria...customers c ON c.id = o.customer JOIN pg...sales s ON s.id = o.id WHERE c.id = 1
----
Inner join: id = customer
  Server pg: SELECT t1."customer", t1."units" FROM "public"."orders" AS t1 INNER JOIN "public"."sales" AS t2 ON t2."id" = t1."id"
    narrowed by the values of id, if there are at most 10000
  Server maria: SELECT t1.`id`, t1.`name` FROM `db`.`customers` AS t1 WHERE t1.`id` = 1

SELECT c.country, SUM(s.amount), COUNT(*) FROM maria...customers c JOIN pg...sales s ON s.customer = c.id GROUP BY c.country
----
Compute: COALESCE(count, 0)
  Group: SUM(sum) SUM(count) by country
    Inner join: customer = id
      Server maria: SELECT t1.`id`, t1.`country` FROM `db`.`customers` AS t1
      Server pg: SELECT t1."customer", SUM(t1."amount"), COUNT(*) FROM "public"."sales" AS t1 GROUP BY t1."customer"
        narrowed by the values of id, if there are at most 10000

SELECT customer, SUM(units) FROM (SELECT customer, units FROM pg...orders UNION ALL SELECT customer, units FROM lite...orders) u GROUP BY customer
----
Group: SUM(sum) by customer
  Union: 2 members
    Server pg: SELECT CAST(t1."customer" AS bigint), CAST(SUM(CAST(t1."units" AS bigint)) AS bigint) FROM "public"."orders" AS t1 GROUP BY CAST(t1."customer" AS bigint)
    Server lite: SELECT t1."customer", SUM(t1."units") FROM "orders" AS t1 GROUP BY t1."customer"

UPDATE pg...sales SET amount = amount + 1, note = 'x' WHERE customer IN (SELECT customer FROM pg...orders)
----
Server pg: UPDATE "public"."sales" SET "amount" = ("public"."sales"."amount" + 1), "note" = 'x' WHERE EXISTS (SELECT 1 FROM "public"."orders" AS t2 WHERE "public"."sales"."customer" = t2."customer")

DELETE maria...customers WHERE id IN (SELECT customer FROM pg...orders)
----
DELETE maria.db..customers by key
  Semi join: id = customer
    Server maria: SELECT t1.`id` FROM `db`.`customers` AS t1 FOR UPDATE
    Server pg: SELECT t1."customer" FROM "public"."orders" AS t1
      narrowed by the values of id, if there are at most 10000

INSERT pg...orders (id, amount) SELECT id, amount FROM pg...sales WHERE id > 100
----
Server pg: INSERT INTO "public"."orders" ("id", "amount") SELECT t1."id", t1."amount" FROM "public"."sales" AS t1 WHERE t1."id" > 100
