from datetime import date, datetime
from decimal import Decimal
from os import environ as env

import pyodbc

connection = pyodbc.connect(driver="FreeTDS", server=env["HOST"], port=env["PORT"], uid="me", pwd=env["TOKEN"])
cursor = connection.cursor()
print(cursor.execute(env["QUERY"] + "?", "Zoë").fetchall())
connection.add_output_converter(-155, bytes)  # pyodbc has no reader for datetimeoffset
print(cursor.execute(env["TYPES"]).fetchall())
values = (Decimal("-1.25"), date(2027, 3, 1), datetime(2027, 3, 1, 12, 30, 45, 123456), "é" * 9000, b"\0\1", None, 2**40)
print("echo", tuple(cursor.execute("SELECT ?, ?, ?, ?, ?, ?, ?", values).fetchone()) == values)
cursor.execute("PRINT 'hello'")
print(cursor.messages)
print("table", cursor.tables(tableType="VIEW").fetchall()[0].table_name)
print("column", cursor.columns(table="totals").fetchall()[0].column_name)
try:
    cursor.execute("SELECT 1 / 0").fetchall()
except pyodbc.Error as error:
    print(error)
cursor.execute("{call msdb.dbo.sp_start_job(?)}", "nightly")
connection.rollback()
cursor.execute("{call msdb.dbo.sp_start_job(?)}", "nightly")
connection.commit()
connection.close()
