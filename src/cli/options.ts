import { parseArgs } from 'node:util';
import type { Finding } from '../common/data/findings';
import type { Conf, Job, RuntimeOptions } from '../common/data/job';
import { InputError } from '../common/errors';
import { parseCount, parseSize } from '../common/formatting/sizes';
import { isSecretKey } from '../common/secrets';
import { COLUMNS_KEY, withCurrentKeys } from '../engine/conf/keys';
import { OPTION_PREFIX } from '../engine/conf/spark-keys';
import { getScheme } from '../engine/fs/path';
import { resolveConfiguredFormatId } from '../engine/registry/configured-format';
import { DEFAULT_FORMAT } from '../features/detection/detect-format';
import { getExportFormatByExtension } from '../features/export/export-records';
import type { RecordQuery } from '../features/scan/read-records';
import { resolveInputPatterns, splitClasspath } from '../platform/paths';
import { DEFAULT_TIMEOUT_SECONDS, resolveFormat } from '../runtimes/create-runtime';
import { readEnvironmentCredentials } from '../storage/providers/webhdfs/credentials';
import type { Redactor } from '../storage/redaction';

const SUBCOMMANDS = ['splits', 'count', 'records', 'map', 'audit'] as const;
export type Subcommand = (typeof SUBCOMMANDS)[number];

const OPTIONS = {
  format: { type: 'string' },
  mapper: { type: 'string' },
  failures: { type: 'boolean' },
  driver: { type: 'string' },
  columns: { type: 'string' },
  define: { type: 'string', short: 'D', multiple: true },
  option: { type: 'string', multiple: true },
  conf: { type: 'string', multiple: true },
  classpath: { type: 'string', multiple: true },
  writable: { type: 'string', multiple: true },
  jvm: { type: 'boolean' },
  'jvm-option': { type: 'string', multiple: true },
  verbose: { type: 'boolean' },
  'fetch-hadoop': { type: 'boolean' },
  timeout: { type: 'string' },
  'allow-writes': { type: 'boolean' },
  'sandbox-limit': { type: 'string' },
  json: { type: 'boolean' },
  task: { type: 'string' },
  tasks: { type: 'string' },
  split: { type: 'string' },
  skip: { type: 'string' },
  limit: { type: 'string' },
  grep: { type: 'string' },
  regex: { type: 'boolean' },
  'ignore-case': { type: 'boolean', short: 'i' },
  charset: { type: 'string' },
  output: { type: 'string', short: 'o' },
  'exact-csv': { type: 'boolean' },
  variants: { type: 'boolean' },
  shrink: { type: 'boolean' },
  'save-test': { type: 'string' },
  spark: { type: 'string' },
  help: { type: 'boolean', short: 'h' },
  version: { type: 'boolean' },
} as const;

export type CliFlags = ReturnType<typeof parseArgs<{ options: typeof OPTIONS }>>['values'];

/** Pairs each group of subcommand-specific options with the subcommands that accept the group. */
const SUBCOMMAND_OPTIONS: [(keyof CliFlags)[], Subcommand[]][] = [
  [
    ['split', 'task', 'tasks'],
    ['splits', 'count', 'records', 'map'],
  ],
  [
    ['limit', 'charset'],
    ['count', 'records', 'map'],
  ],
  [
    ['skip', 'grep', 'regex', 'ignore-case'],
    ['count', 'records'],
  ],
  [['output', 'exact-csv'], ['records']],
  [['mapper', 'failures'], ['map']],
  [['variants', 'shrink', 'save-test', 'spark'], ['audit']],
];

/** Matches a `--conf` value in the `spark.key=value` form of spark-submit. */
const SPARK_ASSIGNMENT = /^spark\.[^=/\\]+=/;

export interface CliCommand {
  subcommand: Subcommand;
  job: Job;
  /** True if no format was specified, so the format is detected from the input files. */
  shouldDetectFormat: boolean;
  /** The properties that were set by command-line flags, excluding those from configuration files. */
  flagConf: Conf;
  /** The value of `--tasks`: the number of evenly sized splits to tune the configuration for. */
  targetSplitCount?: number;
  runtimeOptions: RuntimeOptions;
  scope: RecordQuery;
  flags: CliFlags;
  /** Findings from before the job is planned, such as those about the configuration files. */
  findings: Finding[];
}

export function createUsageError(message: string): InputError {
  return new InputError(message, { remedy: 'See inputformat --help.' });
}

export interface ParsedArguments {
  flags: CliFlags;
  positionals: string[];
  /** With `--driver`, the arguments after `--`. */
  driverArgs: string[];
}

/**
 * Rewrites `--jvm-option VALUE` as `--jvm-option=VALUE`, because `parseArgs` accepts a value that starts with
 * a dash only after `=`.
 */
function attachJvmOptions(args: string[]): string[] {
  const index = args.indexOf('--jvm-option');
  if (index < 0 || index === args.length - 1) return args;
  return [
    ...args.slice(0, index),
    `--jvm-option=${args[index + 1]}`,
    ...attachJvmOptions(args.slice(index + 2)),
  ];
}

export function parseFlags(rawArgs: string[]): ParsedArguments {
  const args = attachJvmOptions(rawArgs);
  try {
    const { values, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
    const driverArgCount =
      values.driver === undefined || !args.includes('--') ? 0 : args.length - 1 - args.indexOf('--');
    const positionalCount = positionals.length - driverArgCount;
    return {
      flags: values,
      positionals: positionals.slice(0, positionalCount),
      driverArgs: positionals.slice(positionalCount),
    };
  } catch (error) {
    throw createUsageError(
      (error as Error).message.replaceAll('\n', ' ').replace(/\. To specify a positional.*/, '.'),
    );
  }
}

function parseAssignments(flag: string, assignments: string[] = []): [string, string][] {
  return assignments.map((assignment) => {
    const equalsIndex = assignment.indexOf('=');
    // The error quotes only a dotted property name, because the rest of the argument may be a secret.
    const name = /^[a-z]+(?:\.[\w-]+)*/.exec(assignment)?.[0] ?? '';
    if (equalsIndex < 1 || (isSecretKey(name) && /^(?::|\s+[^\s=])/.test(assignment.slice(name.length)))) {
      const detail = name.includes('.') ? `, but no "=" follows ${name}` : '';
      throw createUsageError(`${flag} takes name=value${detail}.`);
    }
    return [assignment.slice(0, equalsIndex).trim(), assignment.slice(equalsIndex + 1)];
  });
}

function parseIntegerFlag(flags: CliFlags, name: 'split' | 'skip' | 'limit' | 'tasks'): number | undefined {
  const text = flags[name];
  if (text === undefined) return undefined;
  const digits = parseCount(text);
  if (digits === undefined) throw createUsageError(`--${name} takes a non-negative integer, not "${text}".`);
  return Math.min(Number(digits), Number.MAX_SAFE_INTEGER);
}

function getTimeoutSeconds({ timeout }: CliFlags): number {
  const seconds = Number(timeout?.replace(/\s*s$/, '') ?? DEFAULT_TIMEOUT_SECONDS);
  if (seconds > 0) return seconds;
  throw createUsageError(`--timeout takes a number of seconds, not "${timeout}".`);
}

function parseSandboxLimit(text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  const bytes = parseSize(text);
  if (bytes === undefined) throw createUsageError(`--sandbox-limit takes a size such as 8GB, not "${text}".`);
  return Math.min(Number(bytes), Number.MAX_SAFE_INTEGER);
}

export async function toCommand(
  flags: CliFlags,
  [subcommandName, ...paths]: string[],
  redactor?: Redactor,
): Promise<CliCommand> {
  const subcommand = SUBCOMMANDS.find((candidate) => candidate === subcommandName);
  if (!subcommand)
    throw createUsageError(
      `${subcommandName === undefined ? 'A command is missing' : `"${subcommandName}" is not a command`}. The commands are ${[...SUBCOMMANDS, 'formats'].join(', ')}.`,
    );
  for (const [names, subcommands] of SUBCOMMAND_OPTIONS) {
    const flagName = names.find((name) => flags[name] !== undefined);
    if (flagName && !subcommands.includes(subcommand))
      throw createUsageError(
        `--${flagName} is not valid for ${subcommand}. It applies only to ${subcommands.join(', ')}.`,
      );
  }
  if (flags.driver !== undefined && flags.task === undefined && paths.length > 0)
    throw createUsageError(
      "PATH cannot be used with --driver, which sets the input. Put the driver's arguments after --.",
    );
  if (flags.driver?.trim() === '') throw createUsageError('--driver takes a .java file or a class name.');
  if (getScheme(flags.output ?? '')) throw createUsageError('--output must be a local file path, not a URL.');
  if (flags['exact-csv'] && getExportFormatByExtension(flags.output ?? '') !== 'csv')
    throw createUsageError('--exact-csv requires --output with a .csv file.');
  const findings: Finding[] = [];
  const confFiles = flags.conf?.filter((value) => !SPARK_ASSIGNMENT.test(value)) ?? [];
  const assignments = flags.conf?.filter((value) => SPARK_ASSIGNMENT.test(value)) ?? [];
  const fileConf =
    confFiles.length > 0
      ? (await import('../storage/local/conf-files')).readConfFiles(confFiles, (finding) =>
          findings.push(finding),
        )
      : {};
  const options = parseAssignments('--option', flags.option).map(
    ([name, value]) => [OPTION_PREFIX + name, value] as const,
  );
  const flagConf = withCurrentKeys([
    ...parseAssignments('--conf', assignments),
    ...parseAssignments('-D', flags.define),
    ...options,
  ]);
  const conf = { ...fileConf, ...flagConf };
  redactor?.addJobSecrets(conf);
  if (flags.columns?.trim() === '') throw createUsageError('--columns takes column names, such as id,price.');
  if (flags.columns !== undefined) conf[COLUMNS_KEY] = flags.columns;
  const format = flags.format ?? resolveConfiguredFormatId(conf);
  // With --task, the paths are local copies of the logged files, and task.ts resolves them.
  const patterns = flags.task === undefined ? resolveInputPatterns(paths, { format, conf }) : [];
  const targetSplitCount = parseIntegerFlag(flags, 'tasks');
  if (targetSplitCount === 0) throw createUsageError('--tasks takes a number of at least 1.');
  if (targetSplitCount !== undefined && flags.task !== undefined)
    throw createUsageError('--tasks cannot be used with --task, which reads one logged split unchanged.');
  const search =
    flags.grep === undefined
      ? undefined
      : { text: flags.grep, regex: flags.regex, ignoreCase: flags['ignore-case'], charset: flags.charset };
  return {
    subcommand,
    flags,
    findings,
    targetSplitCount,
    flagConf,
    shouldDetectFormat: format === undefined,
    job: {
      paths: patterns,
      format: resolveFormat(format ?? DEFAULT_FORMAT, process.cwd()),
      conf,
      layouts: Object.fromEntries(parseAssignments('--writable', flags.writable)),
      jvm: flags.jvm === true || flags.spark !== undefined || subcommand === 'map',
    },
    runtimeOptions: {
      allowCode: true,
      timeoutSeconds: getTimeoutSeconds(flags),
      allowWrites: flags['allow-writes'],
      sandboxLimitBytes: parseSandboxLimit(flags['sandbox-limit']),
      classpath: flags.classpath?.flatMap((list) => splitClasspath(list)),
      jvmOptions: flags['jvm-option'],
      verbose: flags.verbose,
      projectDir: process.cwd(),
      webhdfs: readEnvironmentCredentials(patterns),
      sparkMaster: flags.spark,
    },
    scope: {
      split: parseIntegerFlag(flags, 'split'),
      skip: parseIntegerFlag(flags, 'skip'),
      limit: parseIntegerFlag(flags, 'limit'),
      search,
    },
  };
}
