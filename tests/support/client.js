// Talks to a server over real sockets, byte for byte.

import {once} from 'node:events';
import {connect} from 'node:net';

export function request(target, {method = 'GET', headers = {}, body} = {}) {
  const length = body === undefined ? {} : {'Content-Length': Buffer.byteLength(body)};
  const lines = Object.entries({Host: 'test', ...length, ...headers}).map(
    ([k, v]) => `${k}: ${v}\r\n`,
  );
  const head = `${method} ${target} HTTP/1.1\r\n${lines.join('')}\r\n`;
  return Buffer.concat([Buffer.from(head), Buffer.from(body ?? '')]);
}

export class Client {
  static async open(server, options = {}) {
    const client = new Client(
      connect({port: server.port, host: '127.0.0.1', noDelay: true, ...options}),
    );
    await once(client.socket, 'connect');
    return client;
  }

  received = Buffer.alloc(0);
  isClosed = false;
  #wake = () => {};

  constructor(socket) {
    this.socket = socket;
    socket.on('data', (bytes) => {
      this.received = Buffer.concat([this.received, bytes]);
      this.#wake();
    });
    for (const event of ['end', 'close', 'error']) {
      socket.on(event, () => {
        this.isClosed = true;
        this.#wake();
      });
    }
  }

  send(bytes) {
    this.socket.write(bytes);
    return this;
  }

  ask(target, options) {
    return this.send(request(target, options)).reply(options);
  }

  /** The next reply, or null if the server closed first. */
  async reply({method} = {}) {
    for (;;) {
      const reply = this.#takeReply(method === 'HEAD');
      if (reply || this.isClosed) return reply;
      await new Promise((resolve) => (this.#wake = resolve));
    }
  }

  close() {
    this.socket.destroy();
  }

  #takeReply(isHeadOnly) {
    const headEnd = this.received.indexOf('\r\n\r\n');
    if (headEnd < 0) return null;
    const [statusLine, ...lines] = this.received.toString('latin1', 0, headEnd).split('\r\n');
    const headers = Object.fromEntries(
      lines
        .map((line) => line.match(/^(.*?): (.*)$/))
        .map(([, name, value]) => [name.toLowerCase(), value]),
    );
    const end = headEnd + 4 + (isHeadOnly ? 0 : Number(headers['content-length'] ?? 0));
    if (this.received.length < end) return null;
    const text = this.received.toString('utf8', headEnd + 4, end);
    this.received = this.received.subarray(end);
    const json =
      text && headers['content-type'] === 'application/json' ? JSON.parse(text) : undefined;
    return {status: Number(statusLine.split(' ')[1]), headers, text, json};
  }
}

/** One request on a connection of its own. */
export async function ask(server, target, options) {
  const client = await Client.open(server);
  const reply = await client.ask(target, options);
  client.close();
  return reply;
}

export const post = (server, target, body, headers) =>
  ask(server, target, {method: 'POST', body, headers});

/** Every sample of /metrics, by its name and labels without the "looplab_". */
export async function metrics(server) {
  const lines = (await ask(server, '/metrics')).text.matchAll(/^looplab_(.*) (\S+)$/gm);
  return Object.fromEntries([...lines].map(([, name, value]) => [name, Number(value)]));
}
