import { config } from '@vscode/l10n';
import { type ComponentChildren, render } from 'preact';
import type { MessageToWebview } from '../common/protocol/messages';
import { connectToHost, postToHost, type VsCodeApi } from './state/host';
import { pollMapper } from './state/mapper-output';
import { receiveMessage } from './state/receive';
import { isAwaitingDriver, loadFailure, isLoading, summary } from './state/state';
import { watchViewState } from './state/view-state';
import { DetailsTabs } from './views/details';
import { JobBanner } from './views/job/job-banner';
import { SandboxBanner } from './views/job/sandbox-banner';
import { Notices } from './views/notices';
import { OptionsSection } from './views/options/options';
import { SplitList } from './views/split-list';
import { SplitMap } from './views/split-map';
import { RecordTable } from './views/table/record-table';
import { TaskBanner } from './views/task-banner';
import { Toolbar } from './views/toolbar';

declare function acquireVsCodeApi(): VsCodeApi;

function Panel(): ComponentChildren {
  const currentSummary = summary.value;
  const isStale = loadFailure.value?.hasPreviousPreview === false;
  return (
    <>
      <div class={`busy ${isLoading.value ? 'on' : ''}`} />
      <Toolbar />
      <JobBanner />
      <SandboxBanner />
      <TaskBanner />
      <main>
        {!isAwaitingDriver.value && <OptionsSection />}
        <Notices />
        {currentSummary && (
          <div class={`preview ${isStale ? 'stale' : ''}`} inert={isStale}>
            {currentSummary.splitCount > 0 && <SplitMap summary={currentSummary} />}
            <div class="tables">
              {currentSummary.splitCount > 1 && <SplitList summary={currentSummary} />}
              <RecordTable summary={currentSummary} />
            </div>
            <DetailsTabs summary={currentSummary} />
          </div>
        )}
      </main>
    </>
  );
}

config({ contents: document.getElementById('strings')!.textContent });
connectToHost(acquireVsCodeApi());
window.addEventListener('message', ({ data }: MessageEvent<MessageToWebview>) => receiveMessage(data));
pollMapper();
const saveViewNow = watchViewState();
for (const event of ['blur', 'pagehide']) window.addEventListener(event, saveViewNow);
window.addEventListener('keydown', (event) => {
  if ((event.ctrlKey || event.metaKey) && event.key === 'f' && !event.shiftKey)
    document.getElementById('find')?.focus();
});
render(
  <Panel />,
  document.body.appendChild(Object.assign(document.createElement('div'), { className: 'panel' })),
);
postToHost({ type: 'ready' });
