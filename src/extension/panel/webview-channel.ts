import { toFailure } from '../../common/errors';
import type { Failure } from '../../common/failure';
import type {
  HostFunctions,
  BackgroundJobName,
  MessageToHost,
  MessageToWebview,
} from '../../common/protocol/messages';
import { createRpc } from '../../common/protocol/rpc';
import {
  queryArgumentsSchema,
  rpcCallSchema,
  messageToHostSchema,
  tryParse,
} from '../../common/protocol/schemas';

/** The message types that apply to one preview, and become obsolete with the next preview. */
const PREVIEW_MESSAGE_TYPES: MessageToWebview['type'][] = ['failed', 'counts', 'findings'];
/** The message types that are replayed, in this order, to a webview that is reloaded after being hidden. */
const REPLAYED_MESSAGE_TYPES: MessageToWebview['type'][] = [
  'driver',
  'sandbox',
  'preview',
  ...PREVIEW_MESSAGE_TYPES,
  'audited',
  'testSaved',
  'matches',
  'mapperRun',
  'downloadTotals',
];

/** A message from the webview that expects no reply. */
export type WebviewRequest = Exclude<MessageToHost, { type: 'rpc' }>;

export interface WebviewHandlers extends HostFunctions {
  handleRequest(request: WebviewRequest): Promise<unknown>;
  onFailure(failure: Failure): void;
}

/**
 * The extension host's end of the message channel to a webview. The webview displays user data, so every
 * incoming message is validated.
 */
export class WebviewChannel {
  private readonly lastMessageByType = new Map<MessageToWebview['type'], MessageToWebview>();
  private readonly progressMessages = new Map<BackgroundJobName, MessageToWebview>();
  private readonly rpc = createRpc({ query: (...args: unknown[]) => this.handleQuery(args) }, (message) =>
    this.postMessage({ type: 'rpc', message }),
  );

  constructor(
    private readonly sendMessage: (message: MessageToWebview) => void,
    private readonly handlers: WebviewHandlers,
  ) {}

  postMessage(message: MessageToWebview): void {
    if (message.type === 'preview')
      for (const type of PREVIEW_MESSAGE_TYPES) this.lastMessageByType.delete(type);
    if (message.type === 'failed' && !message.hasPreviousPreview) this.lastMessageByType.delete('findings');
    if (message.type === 'progress') this.progressMessages.set(message.backgroundJob, message);
    if (message.type === 'backgroundJobEnded') this.progressMessages.delete(message.backgroundJob);
    if (message.type === 'audited') this.lastMessageByType.delete('testSaved');
    if (REPLAYED_MESSAGE_TYPES.includes(message.type)) this.lastMessageByType.set(message.type, message);
    this.sendMessage(message);
  }

  /** The messages that restore the state of a newly loaded webview. */
  get replayMessages(): MessageToWebview[] {
    return [
      ...REPLAYED_MESSAGE_TYPES.flatMap((type) => this.lastMessageByType.get(type) ?? []),
      ...this.progressMessages.values(),
    ];
  }

  async handleMessage(rawMessage: unknown): Promise<void> {
    const message = tryParse(messageToHostSchema, rawMessage);
    if (message?.type === 'rpc') {
      const call = tryParse(rpcCallSchema, message.message);
      if (call) this.rpc.receive(call);
      return;
    }
    try {
      if (message) await this.handlers.handleRequest(message);
    } catch (error) {
      this.handlers.onFailure(toFailure(error));
    }
  }

  /** Returns undefined if `rawArguments` do not match the query schema. */
  private handleQuery(rawArguments: unknown[]): Promise<unknown> | undefined {
    const args = tryParse(queryArgumentsSchema, rawArguments);
    return args && this.handlers.query(...args);
  }
}
