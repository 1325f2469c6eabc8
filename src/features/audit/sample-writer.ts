import fs from 'node:fs';
import path from 'node:path';
import { createTemporaryDirectory } from '../../platform/cleanup';
import { toForwardSlashes } from '../../platform/paths';
import { runWriteExempt } from '../../platform/write-exemption';
import type { SampleWriter } from './samples';

export function createSampleWriter(directory: string): SampleWriter {
  return (name, bytes) => {
    const file = path.join(directory, name);
    runWriteExempt(() => {
      fs.mkdirSync(path.dirname(file), { recursive: true });
      fs.writeFileSync(file, bytes);
    });
    return toForwardSlashes(file);
  };
}

/**
 * Calls `action` with a writer for synthetic inputs in a temporary directory, and then removes the directory.
 */
export async function withSampleWriter<T>(action: (writeSample: SampleWriter) => Promise<T>): Promise<T> {
  const directory = createTemporaryDirectory();
  try {
    return await action(createSampleWriter(directory.path));
  } finally {
    directory.remove();
  }
}
