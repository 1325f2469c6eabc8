import { requireHadoop } from '../../support/hadoop';
import { checkLocalOperations, createSeeds } from './random-operations';

describe('The write sandbox, under random local file operations', () => {
  it('returns the same results as the real file system, and leaves the original tree unchanged', async function () {
    await requireHadoop(this);
    checkLocalOperations(createSeeds(40));
  });
});
