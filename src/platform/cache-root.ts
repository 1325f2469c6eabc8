import envPaths from 'env-paths';

/** Returns the cache directory, for files that are slow to download or build but safe to delete. */
export const getCacheRoot = (): string =>
  process.env.INPUTFORMAT_CACHE ?? envPaths('inputformat-preview', { suffix: '' }).cache;
