import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import { type FileOperation, mapTargets } from '../../../common/data/file-operations';
import { CancelledError, InputError, toFailure } from '../../../common/errors';
import type { Failure } from '../../../common/failure';
import type { JobSubmission } from '../../../common/mapreduce/driver';
import {
  joinArguments,
  maskArgument,
  replaceSecrets,
  splitAssignment,
} from '../../../common/parsing/arguments';
import type { PanelSettings, StoredDriver, MessageToWebview } from '../../../common/protocol/messages';
import { findEmbeddedSecrets, parsePlaceholderId } from '../../../common/secrets';
import { toHadoopKey } from '../../../engine/conf/keys';
import { getSecretValues } from '../../../engine/conf/secrets';
import type { CopySource } from '../../../features/codegen/copy-as';
import { findRemotePaths } from '../../../runtimes/jvm/driver';
import { loadStoredTokens } from '../../../storage/providers/webhdfs/stored-tokens';
import { Redactor } from '../../../storage/redaction';
import type { WorkerSupervisor } from '../../../worker/supervisor';
import { createRuntimeOptions, getStoreDefaults } from '../../configuration';
import { type ExtensionServices, startWorker } from '../../services';
import type { DriverHandle } from '../controller/host';
import type { PanelSandbox } from '../panel-sandbox';
import { InputPathMatcher } from './job-paths';

/** Runs the driver of a panel. Each run has a separate process, which the next run terminates. */
export class DriverController implements DriverHandle {
  readonly program: string;
  /**
   * The last submitted job, with placeholders for secrets. In a restored panel, this is the job from before
   * the window reload.
   */
  submittedSettings?: PanelSettings;
  paths?: InputPathMatcher;
  /** The reason that the last run submitted no job. */
  failure?: Failure;
  private submission?: JobSubmission;
  private worker?: WorkerSupervisor;

  constructor(
    { program, submitted }: StoredDriver,
    private readonly services: ExtensionServices,
    private readonly scope: vscode.Uri | undefined,
    private readonly sandbox: PanelSandbox,
    private readonly post: (message: MessageToWebview) => void,
  ) {
    this.program = program;
    this.submittedSettings = submitted;
  }

  get storedState(): StoredDriver {
    return { program: this.program, submitted: this.submittedSettings };
  }

  /**
   * The driver's arguments, with placeholders for secrets. Undefined until the user has consented to run the
   * driver.
   */
  get args(): string[] | undefined {
    return this.services.drivers.getArguments(this.program);
  }

  get copySource(): CopySource['driver'] {
    const { program, args, submittedSettings } = this;
    return args && submittedSettings && { program, args, submitted: submittedSettings };
  }

  get isRunning(): boolean {
    return this.worker !== undefined;
  }

  get hasJob(): boolean {
    return this.submission !== undefined && !this.failure;
  }

  get sources(): string[] {
    return [this.program, ...(this.submission?.sources ?? [])];
  }

  getJobFingerprint(): string {
    return JSON.stringify([this.submittedSettings, this.paths?.paths, this.sandbox.runtimeOptions]);
  }

  private postStatus(): void {
    const { program, submittedSettings, failure } = this;
    const { jobName, findings, output } = (failure ? undefined : this.submission) ?? {};
    const status = {
      program,
      arguments: joinArguments(this.args?.map((argument) => maskArgument(argument)) ?? []),
      isRunning: this.isRunning,
      hasFailed: failure !== undefined,
      submittedJob: this.submission && submittedSettings,
    };
    this.post({ type: 'driver', status: { ...status, jobName, findings, output } });
  }

  private async revealArgument(argument: string, redactor: Redactor): Promise<string> {
    const [key, value] = splitAssignment(argument);
    if (!parsePlaceholderId(value)) return argument;
    const { secret } = await this.services.secrets.revealSecrets({ secret: value }).catch(() => {
      throw new InputError(
        t("A secret in the driver's arguments is missing from VS Code's secret storage."),
        {
          remedy: t('Enter the secret again.'),
        },
      );
    });
    const embeddedSecrets = findEmbeddedSecrets(secret);
    redactor.addSecrets(embeddedSecrets.length > 0 ? embeddedSecrets : [secret]);
    return key + secret;
  }

  private async runUntilSubmission(
    worker: WorkerSupervisor,
    redactor: Redactor,
    fetchHadoop?: boolean,
  ): Promise<JobSubmission> {
    const { program, args: argsWithPlaceholders, services } = this;
    if (!vscode.workspace.isTrusted) {
      throw new InputError(t('This command would run code or programs from an untrusted workspace.'), {
        action: 'trust',
      });
    }
    if (!argsWithPlaceholders) throw new InputError(t('No arguments have been saved for this driver.'));
    const args = await Promise.all(
      argsWithPlaceholders.map((argument) => this.revealArgument(argument, redactor)),
    );
    const addresses = findRemotePaths({ program, args }, {});
    const { webhdfs, ...baseOptions } = createRuntimeOptions(this.scope);
    const tokens = await loadStoredTokens(services.context.secrets, addresses);
    const runtimeOptions = {
      ...baseOptions,
      allowWrites: this.sandbox.runtimeOptions.allowWrites,
      webhdfs: { ...webhdfs, tokens },
    };
    const conf = getStoreDefaults(addresses, {});
    const sandboxDirectory = this.sandbox.createDriverDirectory();
    const request = { driver: { program, args }, conf, runtimeOptions, sandboxDirectory, fetchHadoop };
    return redactor.redactData(await worker.call('runDriver', request));
  }

  private applySubmission(submission: JobSubmission): void {
    const { secrets, drivers } = this.services;
    const { format, conf, jvm, mapper, project } = submission.job;
    const entries = Object.entries(conf).map(([key, value]) => [toHadoopKey(key), value] as const);
    this.submission = submission;
    this.sandbox.setDriverLayer(submission.layer);
    this.failure = undefined;
    this.submittedSettings = secrets.hideSecrets({
      format,
      conf: Object.fromEntries(entries),
      jvm,
      mapper,
      project,
    });
    this.paths = new InputPathMatcher(submission.job);
    // A positional argument is identified as a secret only by the configuration key under which the driver
    // stored it.
    const args = replaceSecrets(this.args!, getSecretValues(conf), (secret) =>
      secrets.replaceWithPlaceholder(secret),
    );
    drivers.save({ program: this.program, args });
  }

  /** Returns false if a later run has superseded this run. */
  async run(fetchHadoop?: boolean): Promise<boolean> {
    this.stop();
    let operations: FileOperation[] = [];
    const worker = startWorker((event) => {
      if (event.type === 'fileOperations') operations = operations.concat(event.operations);
      if (event.type === 'status' && !this.hasJob) this.post(event);
    });
    this.worker = worker;
    this.postStatus();
    // Redacts the secrets that are identified only by their argument flags. The worker's redactor does not
    // include these secrets.
    const redactor = new Redactor();
    try {
      const submission = await this.runUntilSubmission(worker, redactor, fetchHadoop);
      if (this.worker !== worker) return false;
      this.applySubmission(submission);
    } catch (error) {
      if (this.worker !== worker || error instanceof CancelledError) return false;
      this.failure = redactor.redactData(toFailure(error));
    }
    this.stop();
    this.sandbox.clearOperations('driver');
    this.sandbox.addOperations(
      'driver',
      mapTargets(operations, (target) => redactor.redactText(target)),
    );
    this.postStatus();
    return true;
  }

  /** Clears a compile failure, so that the last submitted job is used while the sources are recompiled. */
  clearCompileErrors(): void {
    if (this.failure?.kind === 'compile') this.failure = undefined;
  }

  stop(): void {
    this.worker?.dispose();
    this.worker = undefined;
  }
}
