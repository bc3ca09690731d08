// A real Node server with every habit that fools a load tool. Arguments: the host, and the most
// connections that it takes.

import {createServer} from 'node:http';

const block = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
let hasFrozen = false;
let isSick = false;
let replies = 0;

const server = createServer(async (request, response) => {
  const {pathname, searchParams} = new URL(request.url, 'http://localhost');
  const ms = Number(searchParams.get('ms'));
  const chunks = [];
  request.on('data', (chunk) => chunks.push(chunk));
  await new Promise((resolve) => request.on('end', resolve));

  if (pathname === '/health' && isSick) response.statusCode = 503;
  if (pathname === '/health-chunked') response.write('o');
  if (pathname === '/health-closing') response.setHeader('Connection', 'close');
  if (pathname === '/health-unframed')
    return request.socket.end('HTTP/1.1 200 OK\r\nServer: awkward\r\n\r\nok');
  if (pathname === '/health-flaky' && ++replies % 7 === 0) setImmediate(() => request.socket.end());
  if (pathname === '/health-slow') await new Promise((resolve) => setTimeout(resolve, 200));
  if (pathname === '/mostly-silent' && ++replies > 3) return;
  if (pathname === '/mostly-silent') await new Promise((resolve) => setTimeout(resolve, 700));
  if (pathname === '/block') block(ms);
  if (pathname === '/sicken') isSick = true;
  if (pathname === '/silent') return;
  if (pathname === '/crash') process.exit(1);
  if (pathname.startsWith('/status/')) response.statusCode = Number(pathname.slice(8));
  if (pathname === '/freeze-once' && !hasFrozen) {
    hasFrozen = true;
    setTimeout(() => block(ms), 300);
  }
  if (pathname === '/echo') {
    const {authorization, 'x-token': token, 'content-type': type} = request.headers;
    console.log(
      JSON.stringify([
        request.method,
        authorization,
        token,
        type,
        Buffer.concat(chunks).toString('hex'),
      ]),
    );
    block(20);
  }
  response.end('ok');
});
server.maxConnections = Number(process.argv[3] ?? 10_000);
server.listen(0, process.argv[2] ?? '127.0.0.1', () => {
  const {address, family, port} = server.address();
  console.log(`http://${family === 'IPv6' ? `[${address}]` : address}:${port}`);
});
