// The webview's connection to the extension host.
import type { HostFunctions, PanelState, MessageToHost } from '../../common/protocol/messages';
import { createRpc } from '../../common/protocol/rpc';

/**
 * The state that VS Code persists for a webview. Only the webview reads `view`; the extension host ignores
 * that field.
 */
export type StoredWebviewState = PanelState & { view?: unknown };

/** The object that `acquireVsCodeApi` returns. */
export interface VsCodeApi {
  postMessage(message: MessageToHost): void;
  getState(): StoredWebviewState | undefined;
  setState(state: StoredWebviewState): void;
}

let api: VsCodeApi;

/** Must be called before the first `postToHost`. */
export function connectToHost(acquiredApi: VsCodeApi): void {
  api = acquiredApi;
}

export function postToHost(message: MessageToHost): void {
  api.postMessage(message);
}

export function getSavedView(): unknown {
  return api.getState()?.view;
}

export function saveState(state: PanelState): void {
  api.setState({ ...state, view: getSavedView() });
}

export function saveView(view: unknown): void {
  const storedState = api.getState();
  if (storedState) api.setState({ ...storedState, view });
}

export const host = createRpc<HostFunctions>({}, (message) => postToHost({ type: 'rpc', message }));
