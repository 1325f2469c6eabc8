import { Redactor } from '../storage/redaction';
import type { RunnableJob } from '../worker/background-jobs';
import type { WorkerMethods } from '../worker/main';
import { WorkerSupervisor } from '../worker/supervisor';

/** A worker process supervisor that redacts the secrets of its jobs from replies, errors and events. */
export class RedactingSupervisor extends WorkerSupervisor {
  private readonly redactor: Redactor;

  constructor(...[onEvent, ...rest]: ConstructorParameters<typeof WorkerSupervisor>) {
    const redactor = new Redactor();
    super((event) => onEvent(redactor.redactData(event)), ...rest);
    this.redactor = redactor;
  }

  override async call<Name extends keyof WorkerMethods>(
    method: Name,
    ...args: Parameters<WorkerMethods[Name]>
  ): Promise<Awaited<ReturnType<WorkerMethods[Name]>>> {
    const { job, runtimeOptions } = (args[0] ?? {}) as Partial<RunnableJob>;
    if (job) this.redactor.addJobSecrets(job.conf, runtimeOptions);
    try {
      return this.redactor.redactData(await super.call(method, ...args));
    } catch (error) {
      throw this.redactor.redactError(error);
    }
  }
}
