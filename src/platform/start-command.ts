// Compiling the command's bundle is a large part of a short run, so enable Node's compile cache before
// loading the bundle. If the cache directory is not writable, Node continues without the cache.
import { enableCompileCache } from 'node:module';
import path from 'node:path';
import { getBundledPath } from './bundle';
import { getCacheRoot } from './cache-root';

enableCompileCache(path.join(getCacheRoot(), 'node'));
// eslint-disable-next-line @typescript-eslint/no-require-imports -- only modules loaded later are cached
require(getBundledPath('command.js'));
