// Schemas that validate the webview's messages and the state that VS Code stores, both of which are untrusted
// input. The corresponding types are inferred from these schemas. Only the extension host imports the schemas
// as values, so no other bundle includes valibot.
import * as v from 'valibot';

const createIntegerSchema = (maxValue = Number.MAX_SAFE_INTEGER): v.GenericSchema<number> =>
  v.pipe(v.number(), v.safeInteger(), v.minValue(0), v.maxValue(maxValue));
const textSchema = v.pipe(v.string(), v.maxLength(2 ** 20));
const rowCountSchema = createIntegerSchema(1000);
const addressSchema = v.object({ split: createIntegerSchema(), ordinal: createIntegerSchema() });
const locatorSchema = v.union([
  addressSchema,
  v.object({ record: createIntegerSchema() }),
  v.object({ path: v.optional(textSchema), byte: createIntegerSchema() }),
  v.object({ fraction: v.pipe(v.number(), v.minValue(0), v.maxValue(1)) }),
]);
const searchSchema = v.object({
  text: textSchema,
  regex: v.optional(v.boolean()),
  ignoreCase: v.optional(v.boolean()),
  charset: v.optional(textSchema),
});

export const panelSettingsSchema = v.object({
  format: textSchema,
  conf: v.record(textSchema, textSchema),
  layouts: v.optional(v.record(textSchema, textSchema)),
  jvm: v.optional(v.boolean()),
  mapper: v.optional(textSchema),
  project: v.optional(textSchema),
  /** The charset for display. It does not affect the job. */
  charset: v.optional(textSchema),
});

export const loggedTaskSchema = v.object({
  parts: v.pipe(
    v.array(v.object({ path: textSchema, start: createIntegerSchema(), length: createIntegerSchema() })),
    v.minLength(1),
  ),
  /** Set if the log line shows that the task read a DataFrame or used the old API (mapred). */
  reader: v.optional(v.picklist(['dataframe', 'mapred'])),
  /** The InputFormat class in a Hive log line. */
  format: v.optional(textSchema),
  /** The number of partition values that a DataFrame's rows get from directory names. */
  partitionColumns: v.optional(createIntegerSchema()),
});

/**
 * Omits the driver's arguments: only the extension host stores them, so that a webview cannot pass arguments
 * to a program.
 */
export const storedDriverSchema = v.object({
  program: textSchema,
  submitted: v.optional(panelSettingsSchema),
});

/** The format that a logged task selected, and the format to restore on leaving that task. */
export const taskFormatSchema = v.object({ adopted: textSchema, before: textSchema });

export const panelStateSchema = v.object({
  version: v.literal(1),
  uris: v.array(textSchema),
  settings: panelSettingsSchema,
  task: v.optional(loggedTaskSchema),
  taskFormat: v.optional(taskFormatSchema),
  /** True if `settings.format` is provisional, because format detection has not confirmed it. */
  isDetecting: v.optional(v.boolean()),
  driver: v.optional(storedDriverSchema),
});

export const querySchema = v.variant('name', [
  // Arguments: a record locator, and the numbers of rows to return before and after that record.
  v.object({ name: v.literal('page'), args: v.strictTuple([locatorSchema, rowCountSchema, rowCountSchema]) }),
  // Arguments of `splits`, `map` and `packing`: the first split index and a split count.
  v.object({ name: v.literal('splits'), args: v.strictTuple([createIntegerSchema(), rowCountSchema]) }),
  v.object({ name: v.literal('map'), args: v.strictTuple([createIntegerSchema(), createIntegerSchema()]) }),
  v.object({ name: v.literal('packing'), args: v.strictTuple([createIntegerSchema(), rowCountSchema]) }),
  v.object({ name: v.literal('alternatives'), args: v.strictTuple([]) }),
  // Arguments: a split index and a part index. For a logged task, 0 is the split's start and 1 is its end.
  v.object({
    name: v.literal('boundary'),
    args: v.strictTuple([createIntegerSchema(), createIntegerSchema()]),
  }),
  // Arguments: a record address, and the byte offset at which each cell's text starts.
  v.object({ name: v.literal('record'), args: v.strictTuple([addressSchema, createIntegerSchema()]) }),
  // Argument: a split index.
  v.object({ name: v.literal('file'), args: v.strictTuple([createIntegerSchema()]) }),
  v.object({
    name: v.literal('download'),
    args: v.strictTuple([v.object({ split: v.optional(createIntegerSchema()) })]),
  }),
  v.object({ name: v.literal('cancel'), args: v.strictTuple([]) }),
  // Arguments: a split index, the number of calls to make, and whether to restart the split.
  v.object({
    name: v.literal('step'),
    args: v.strictTuple([createIntegerSchema(), rowCountSchema, v.boolean()]),
  }),
  // Arguments: the first record's address, and a record count within its split.
  v.object({ name: v.literal('mapped'), args: v.strictTuple([addressSchema, rowCountSchema]) }),
  v.object({ name: v.literal('mappedRecord'), args: v.strictTuple([addressSchema]) }),
  // Argument: a split index.
  v.object({ name: v.literal('mapTask'), args: v.strictTuple([createIntegerSchema()]) }),
]);

/** The arguments of the host's `query` function: a generation id and a query. */
export const queryArgumentsSchema = v.strictTuple([createIntegerSchema(), querySchema]);

/**
 * A birpc call message. birpc would call any property of the host's functions object, so the method name is
 * restricted to `query`.
 */
export const rpcCallSchema = v.object({
  t: v.literal('q'),
  i: textSchema,
  m: v.literal('query'),
  a: v.array(v.unknown()),
});

export const backgroundJobNameSchema = v.picklist(['search', 'audit', 'export', 'shrink', 'debug', 'mapper']);

export const messageToHostSchema = v.variant('type', [
  v.object({ type: v.literal('ready') }),
  v.object({ type: v.literal('settings'), settings: panelSettingsSchema }),
  v.object({
    type: v.literal('resize'),
    to: v.union([v.object({ count: createIntegerSchema() }), v.object({ size: createIntegerSchema() })]),
  }),
  // `line` is a pasted task log line. If `line` is unset, the panel previews its entire input again.
  v.object({ type: v.literal('task'), line: v.optional(textSchema) }),
  v.object({ type: v.literal('rpc'), message: v.unknown() }),
  v.object({
    type: v.literal('reveal'),
    path: textSchema,
    start: createIntegerSchema(),
    end: createIntegerSchema(),
    open: v.boolean(),
  }),
  v.object({ type: v.literal('openSource'), path: textSchema, line: createIntegerSchema() }),
  v.object({ type: v.literal('openDocs'), finding: v.pipe(v.string(), v.regex(/^[a-z\d-]+$/)) }),
  // With `resume`, the search continues after the last hit.
  v.object({ type: v.literal('search'), search: searchSchema, resume: v.optional(v.boolean()) }),
  v.object({
    type: v.literal('export'),
    split: v.optional(createIntegerSchema()),
    search: v.optional(searchSchema),
  }),
  v.object({ type: v.literal('audit'), variants: v.boolean() }),
  v.object({ type: v.literal('debug'), split: createIntegerSchema() }),
  v.object({ type: v.literal('runMapper') }),
  v.object({ type: v.literal('cancel'), backgroundJob: backgroundJobNameSchema }),
  v.object({
    type: v.literal('action'),
    action: v.picklist([
      'trust',
      'fetchHadoop',
      'setToken',
      'chooseCredentials',
      'copyAs',
      'loadXml',
      'saveTest',
      'showCounterexample',
      'refresh',
      'download',
      'pickFormat',
      'pickMapper',
      'removeMapper',
      'editArguments',
      'openDriver',
      'resetToDriver',
      'pickLocalCopy',
      'allowWrites',
      'enableSandbox',
    ]),
  }),
]);

/** Returns `value` with only the fields that `schema` declares, or undefined if validation fails. */
export function tryParse<Schema extends v.GenericSchema>(
  schema: Schema,
  value: unknown,
): v.InferOutput<Schema> | undefined {
  const result = v.safeParse(schema, value);
  return result.success ? result.output : undefined;
}
