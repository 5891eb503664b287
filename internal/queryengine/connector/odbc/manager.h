// The part of ODBC 3 that the connector uses. Each function is looked up in the driver manager when it is called.
#include <stdint.h>
#include <stdlib.h>

typedef unsigned char SQLCHAR;
typedef short SQLSMALLINT, SQLRETURN;
typedef unsigned short SQLUSMALLINT;
typedef int32_t SQLINTEGER;
typedef intptr_t SQLLEN;
typedef uintptr_t SQLULEN;
typedef void *SQLHANDLE, *SQLPOINTER;

enum {
	SQL_SUCCESS = 0, SQL_SUCCESS_WITH_INFO = 1, SQL_NO_DATA = 100, SQL_ERROR = -1,
	SQL_HANDLE_ENV = 1, SQL_HANDLE_DBC = 2, SQL_HANDLE_STMT = 3,
	SQL_NULL_DATA = -1, SQL_NTS = -3, SQL_DRIVER_NOPROMPT = 0, SQL_PARAM_INPUT = 1,
	SQL_C_CHAR = 1, SQL_C_BINARY = -2, SQL_VARCHAR = 12,
	SQL_DBMS_NAME = 17, SQL_DBMS_VER = 18, SQL_IDENTIFIER_QUOTE_CHAR = 29,
	SQL_COMMIT = 0, SQL_ROLLBACK = 1,
	SQL_ATTR_AUTOCOMMIT = 102, SQL_ATTR_LOGIN_TIMEOUT = 103, SQL_ATTR_ODBC_VERSION = 200, SQL_OV_ODBC3 = 3,
};

#ifdef _WIN32
__declspec(dllimport) void *LoadLibraryExA(const char *, void *, unsigned long);
__declspec(dllimport) void *GetProcAddress(void *, const char *);
#define LOAD() LoadLibraryExA("odbc32.dll", 0, 0x800) // from the system's folder only
#define FIND GetProcAddress
#else
#include <dlfcn.h>
#ifdef __APPLE__
#define LOAD() dlopen("libodbc.2.dylib", RTLD_NOW)
#else
#define LOAD() dlopen("libodbc.so.2", RTLD_NOW)
#endif
#define FIND dlsym
#endif

static void *manager;

static int loadManager(void) { return manager || (manager = LOAD()); }

#define ODBC(name, params, args) static SQLRETURN name params { \
	SQLRETURN (*found) params = (SQLRETURN (*) params)FIND(manager, #name); \
	return found ? found args : SQL_ERROR; \
}

ODBC(SQLAllocHandle, (SQLSMALLINT kind, SQLHANDLE h, SQLHANDLE *made), (kind, h, made))
ODBC(SQLFreeHandle, (SQLSMALLINT kind, SQLHANDLE h), (kind, h))
ODBC(SQLSetEnvAttr, (SQLHANDLE h, SQLINTEGER name, SQLPOINTER value, SQLINTEGER size), (h, name, value, size))
ODBC(SQLSetConnectAttr, (SQLHANDLE h, SQLINTEGER name, SQLPOINTER value, SQLINTEGER size), (h, name, value, size))
ODBC(SQLGetDiagRec,
	(SQLSMALLINT kind, SQLHANDLE h, SQLSMALLINT n, SQLCHAR *state, SQLINTEGER *number, SQLCHAR *text, SQLSMALLINT room, SQLSMALLINT *size),
	(kind, h, n, state, number, text, room, size))
ODBC(SQLDriverConnect,
	(SQLHANDLE h, SQLPOINTER window, SQLCHAR *in, SQLSMALLINT inSize, SQLCHAR *out, SQLSMALLINT room, SQLSMALLINT *size, SQLUSMALLINT prompt),
	(h, window, in, inSize, out, room, size, prompt))
ODBC(SQLEndTran, (SQLSMALLINT kind, SQLHANDLE h, SQLSMALLINT how), (kind, h, how))
ODBC(SQLDisconnect, (SQLHANDLE h), (h))
ODBC(SQLGetInfo, (SQLHANDLE h, SQLUSMALLINT what, SQLPOINTER value, SQLSMALLINT room, SQLSMALLINT *size), (h, what, value, room, size))
ODBC(SQLCancel, (SQLHANDLE h), (h))
ODBC(SQLPrepare, (SQLHANDLE h, SQLCHAR *text, SQLINTEGER size), (h, text, size))
ODBC(SQLBindParameter,
	(SQLHANDLE h, SQLUSMALLINT n, SQLSMALLINT way, SQLSMALLINT from, SQLSMALLINT to, SQLULEN width, SQLSMALLINT digits, SQLPOINTER value, SQLLEN room, SQLLEN *size),
	(h, n, way, from, to, width, digits, value, room, size))
ODBC(SQLExecute, (SQLHANDLE h), (h))
ODBC(SQLTables,
	(SQLHANDLE h, SQLCHAR *catalog, SQLSMALLINT a, SQLCHAR *schema, SQLSMALLINT b, SQLCHAR *table, SQLSMALLINT c, SQLCHAR *kinds, SQLSMALLINT d),
	(h, catalog, a, schema, b, table, c, kinds, d))
ODBC(SQLFetch, (SQLHANDLE h), (h))
ODBC(SQLMoreResults, (SQLHANDLE h), (h))
ODBC(SQLRowCount, (SQLHANDLE h, SQLLEN *count), (h, count))
ODBC(SQLNumResultCols, (SQLHANDLE h, SQLSMALLINT *count), (h, count))
ODBC(SQLDescribeCol,
	(SQLHANDLE h, SQLUSMALLINT n, SQLCHAR *name, SQLSMALLINT room, SQLSMALLINT *size, SQLSMALLINT *type, SQLULEN *width, SQLSMALLINT *digits, SQLSMALLINT *nullable),
	(h, n, name, room, size, type, width, digits, nullable))
ODBC(SQLGetData, (SQLHANDLE h, SQLUSMALLINT n, SQLSMALLINT as, SQLPOINTER value, SQLLEN room, SQLLEN *size), (h, n, as, value, room, size))

static SQLRETURN setVersion(SQLHANDLE env) { return SQLSetEnvAttr(env, SQL_ATTR_ODBC_VERSION, (SQLPOINTER)SQL_OV_ODBC3, 0); }
static SQLRETURN setNumber(SQLHANDLE dbc, SQLINTEGER name, SQLULEN n) { return SQLSetConnectAttr(dbc, name, (SQLPOINTER)n, 0); }
