import type { JobOptions } from '../../common/data/job';
import { isUtf8Text } from '../audit/samples';
import type { MinimalCase } from '../audit/shrinking/shrink';

export interface ScriptTestTarget {
  /** The reader's path, relative to the test's directory. */
  readerPath: string;
  /** The module that exports `it`. Undefined if the test runner defines `it` as a global. */
  runnerModule?: string;
  /** `typed` is CommonJS that is compiled from `import` statements. */
  moduleSystem: 'es' | 'commonjs' | 'typed';
  /** Set if the audit ran without the write sandbox, in which case the test must also allow writes. */
  allowWrites?: boolean;
}

/**
 * Generates a TypeScript or JavaScript test. The test passes the reader's path to `audit`, so that the
 * reader's modules are reloaded for each split.
 */
export function generateScriptTest(
  { fileName, input, needsVariants, counterexample }: MinimalCase,
  { conf, layouts = {} }: JobOptions,
  { readerPath, runnerModule, moduleSystem, allowWrites }: ScriptTestTarget,
): string {
  const options = [needsVariants && 'variants: true', allowWrites && 'allowWrites: true'].filter(Boolean);
  const formatLiteral = (value: unknown): string => JSON.stringify(value, undefined, 2);
  const formatImport = (names: string, moduleName: string): string =>
    moduleSystem === 'commonjs'
      ? `const ${names} = require('${moduleName}');`
      : `import ${names} from '${moduleName}';`;
  const imports = [
    formatImport('{ strictEqual }', 'node:assert'),
    moduleSystem === 'es'
      ? formatImport('{ fileURLToPath }', 'node:url')
      : formatImport('{ join }', 'node:path'),
    formatImport('{ audit }', 'inputformat-preview'),
    ...(runnerModule ? [formatImport('{ it }', runnerModule)] : []),
  ];
  const formatBytes = (bytes: Buffer): string =>
    isUtf8Text(bytes)
      ? formatLiteral(bytes.toString())
      : `Buffer.from('${bytes.toString('base64')}', 'base64')`;
  const formatJob = (variableName: string): string =>
    `{ files: { ${formatLiteral(fileName)}: ${variableName} }, conf${Object.keys(layouts).length > 0 ? `, layouts: ${JSON.stringify(layouts)}` : ''} }`;
  const optionsArgument = options.length > 0 ? `, { ${options.join(', ')} }` : '';
  const header = `${imports.join('\n')}

const reader = ${moduleSystem === 'es' ? `fileURLToPath(new URL(${formatLiteral(readerPath.split('/').map(encodeURIComponent).join('/'))}, import.meta.url))` : `join(__dirname, ${formatLiteral(readerPath)})`};
const input = ${formatBytes(input)};
const conf = ${formatLiteral(conf)};
`;
  const baseline = counterexample.variant?.baseline;
  if (baseline !== undefined)
    return `${header}const baseline = ${formatBytes(Buffer.from(baseline, 'base64'))};

it('returns as many records for the input as for the baseline', async () => {
  const actual = await audit(reader, ${formatJob('input')}${optionsArgument});
  const expected = await audit(reader, ${formatJob('baseline')}${optionsArgument});
  strictEqual(actual.coverage.records, expected.coverage.records);
});
`;
  return `${header}
it('returns the same records for every split plan', async () => {
  const job = ${formatJob('input')};
  const { verdict, counterexample, reason } = await audit(reader, job${optionsArgument});
  if (verdict === 'inconclusive') throw new Error(reason);
  const { conf: failingConf, guilty: firstMismatch, failure } = counterexample ?? {};
  strictEqual(verdict, 'consistent', JSON.stringify({ failingConf, firstMismatch, failure }));
});
`;
}
