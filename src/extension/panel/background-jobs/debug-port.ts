import { once } from 'node:events';
import net from 'node:net';
import { pipeline } from 'node:stream';

const LOOPBACK_ADDRESS = '127.0.0.1';

/**
 * The fixed port that a debugger attaches to. A debugger restarts by attaching to the same port, but each
 * reader run listens on a different port, so this class forwards the connections.
 */
export class DebugPort {
  private readonly sockets = new Set<net.Socket>();
  private readonly server = net.createServer(
    { noDelay: true },
    (socket) => void this.forwardConnection(socket),
  );

  /** `getTargetPort` returns the port of the reader run to which a new connection is forwarded. */
  constructor(private readonly getTargetPort: () => Promise<number>) {}

  async listen(): Promise<number> {
    await once(this.server.listen(0, LOOPBACK_ADDRESS), 'listening');
    return (this.server.address() as net.AddressInfo).port;
  }

  private async forwardConnection(socket: net.Socket): Promise<void> {
    this.sockets.add(socket);
    socket.on('error', () => undefined).on('close', () => this.sockets.delete(socket));
    const targetSocket = net.connect({
      port: await this.getTargetPort(),
      host: LOOPBACK_ADDRESS,
      noDelay: true,
    });
    pipeline(socket, targetSocket, socket, () => undefined);
  }

  close(): void {
    this.server.close();
    for (const socket of this.sockets) socket.destroy();
  }
}
