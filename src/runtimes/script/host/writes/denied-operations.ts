import { BroadcastChannel, type MessagePort, receiveMessageOnPort } from 'node:worker_threads';
import type { FileOperation } from '../../../../common/data/file-operations';
import { OPERATION_CHANNEL_NAME } from './write-guard';

/** Collects the operations that the write guard denies in any thread of this process. */
export class DeniedOperations {
  private readonly channel = new BroadcastChannel(OPERATION_CHANNEL_NAME).unref();
  private readonly pendingOperations: FileOperation[] = [];

  constructor() {
    this.channel.onmessage = ({ data }): void => void this.pendingOperations.push(data as FileOperation);
  }

  /** Returns the operations denied since the previous call, or undefined if there were none. */
  takeOperations(): FileOperation[] | undefined {
    // A reader is synchronous, so the event loop may not have delivered the messages yet.
    const port = this.channel as unknown as MessagePort;
    for (let next = receiveMessageOnPort(port); next; next = receiveMessageOnPort(port))
      this.pendingOperations.push(next.message as FileOperation);
    return this.pendingOperations.length > 0 ? this.pendingOperations.splice(0) : undefined;
  }
}
