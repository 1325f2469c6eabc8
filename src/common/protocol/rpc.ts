// RPC between processes, using birpc over a JSON channel that also carries other messages.
import { type BirpcReturn, createBirpc } from 'birpc';
import { toError, toFailure } from '../errors';
import type { Failure } from '../failure';

/**
 * A call or a reply, with birpc's field names. Only the fields that need conversion for JSON are declared.
 */
export interface RpcMessage {
  /** A call's arguments. */
  a?: unknown[];
  /** A reply's error. */
  e?: Failure;
}

export interface RpcEndpoint<Remote extends object> {
  call: BirpcReturn<Remote, object, false>['$call'];
  /** Handles a message from the other endpoint. */
  receive: (message: RpcMessage) => void;
  /** Rejects every pending call with `reason`. */
  close: (reason: Error) => void;
}

/**
 * Creates an endpoint that serves `functions` and calls the other endpoint's `Remote` functions. Errors are
 * transferred with all their details.
 */
export function createRpc<Remote extends object = object>(
  functions: object,
  postMessage: (message: RpcMessage) => void,
): RpcEndpoint<Remote> {
  let receiveMessage!: RpcEndpoint<Remote>['receive'];
  const birpc = createBirpc<Remote, object, false>(functions, {
    post: postMessage,
    on: (listener) => {
      receiveMessage = listener;
    },
    proxify: false,
    // No timeout: an export may take hours. A call that never returns is ended by killing its process.
    timeout: -1,
    serialize: (message: { e?: unknown }) => (message.e ? { ...message, e: toFailure(message.e) } : message),
    deserialize: (message: RpcMessage) => ({
      ...message,
      // JSON serializes an `undefined` argument as null, so convert each null back.
      a: message.a?.map((argument) => argument ?? undefined),
      e: message.e && toError(message.e),
    }),
    // `functionName` is set if the function's result could not be posted. Returning true makes birpc reply
    // with that error instead.
    onGeneralError: (_error, functionName) => functionName !== undefined,
  });
  return { call: birpc.$call, receive: receiveMessage, close: birpc.$close };
}
