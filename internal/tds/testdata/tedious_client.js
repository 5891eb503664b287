const { Connection, Request, TYPES } = require('tedious');
const { promisify } = require('node:util');
const { env } = process;

const connection = new Connection({
  server: 'localhost',
  authentication: { type: 'default', options: { userName: 'me', password: env.TOKEN } },
  options: { port: Number(env.PORT), trustServerCertificate: true },
});
connection.on('infoMessage', (info) => console.log(info.message));
const call = (method) => promisify(connection[method]).call(connection);

function run(method, text, prepare = () => {}) {
  return new Promise((resolve) => {
    const request = new Request(text, (error) => resolve(error && console.log(error.code, error.number, error.message)));
    request.on('row', (row) => console.log(...row.map((column) => column.value)));
    request.on('returnValue', (_, value) => console.log('output', value));
    prepare(request);
    connection[method](request);
  });
}

function runPrepared() {
  return new Promise((resolve) => {
    const request = new Request(env.QUERY + '@name', resolve);
    request.addParameter('name', TYPES.VarChar);
    request.on('row', ([total]) => console.log('prepared', total.value));
    request.on('prepared', () => connection.execute(request, { name: 'Bob' }));
    connection.prepare(request);
  });
}

async function main() {
  await call('connect');
  await run('execSql', env.QUERY + '@name', (request) => request.addParameter('name', TYPES.VarChar, 'Zoë'));
  await run('execSql', env.TYPES);
  await run('execSqlBatch', "PRINT 'hello'");
  await run('execSql', 'SELECT 1 / 0');
  await run('callProcedure', 'twice', (request) => {
    request.addParameter('n', TYPES.Int, 21);
    request.addOutputParameter('twice', TYPES.Int);
  });
  await runPrepared();
  connection.once('infoMessage', () => connection.cancel());
  await run('execSql', "PRINT 'waiting' WAITFOR DELAY '01:00'");
  await call('reset');
  for (const end of ['rollbackTransaction', 'commitTransaction']) {
    await call('beginTransaction');
    await run('callProcedure', 'msdb.dbo.sp_start_job', (request) => request.addParameter('job_name', TYPES.NVarChar, 'nightly'));
    await call(end);
  }
}

main().finally(() => connection.close());
