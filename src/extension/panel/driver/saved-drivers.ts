import type * as vscode from 'vscode';
import type { DriverProgram } from '../../../common/mapreduce/driver';
import { splitAssignment } from '../../../common/parsing/arguments';

const STORAGE_KEY = 'drivers';
const MAX_SAVED_DRIVERS = 200;

interface StoredDriverList {
  version: 1;
  /** Most recent first. Secret arguments are stored as placeholders. */
  entries: DriverProgram[];
}

/** The drivers that the user has consented to run in this workspace, each with its last arguments. */
export class SavedDrivers {
  constructor(private readonly storage: Pick<vscode.Memento, 'get' | 'update'>) {}

  private get entries(): DriverProgram[] {
    return this.storage.get<StoredDriverList>(STORAGE_KEY)?.entries ?? [];
  }

  /** The values of all saved arguments, including the secret placeholders that are in use. */
  get argumentValues(): string[] {
    return this.entries.flatMap(({ args }) => args.map((argument) => splitAssignment(argument)[1]));
  }

  getArguments(program: string): string[] | undefined {
    return this.entries.find((entry) => entry.program === program)?.args;
  }

  save(driver: DriverProgram): void {
    const otherDrivers = this.entries.filter(({ program }) => program !== driver.program);
    const storedDrivers: StoredDriverList = {
      version: 1,
      entries: [driver, ...otherDrivers].slice(0, MAX_SAVED_DRIVERS),
    };
    void this.storage.update(STORAGE_KEY, storedDrivers);
  }
}
