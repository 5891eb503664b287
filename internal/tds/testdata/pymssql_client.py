from os import environ as env

import pymssql

connection = pymssql.connect(server=env["HOST"], port=env["PORT"], user="me", password=env["TOKEN"])
connection._conn.set_msghandler(lambda state, severity, server, procedure, line, text: print(text))
cursor = connection.cursor()
cursor.execute(env["QUERY"] + "%s", ("Zoë",))
print(cursor.fetchall())
cursor.execute(env["TYPES"])
print(cursor.fetchall())
cursor.execute("PRINT 'hello'")
print("output", cursor.callproc("twice", (21, pymssql.output(int)))[1])
try:
    cursor.execute("SELECT 1 / 0")
    cursor.fetchall()
except pymssql.Error as error:
    print(error)
cursor.callproc("msdb.dbo.sp_start_job", ("nightly",))
connection.commit()
connection.close()
