import type { HadoopApi, Conf } from '../../common/data/job';
import { isUtf8Text } from '../audit/samples';
import type { MinimalCase } from '../audit/shrinking/shrink';
import { quoteJavaString } from './literals';

export interface JUnitTarget {
  packageName: string;
  testName: string;
  formatClass: string;
  api: HadoopApi;
  usesJupiter: boolean;
  /** Reloads the classes for each split, to reproduce a defect that depends on static fields. */
  reloadsClasses: boolean;
}

/**
 * Minimal JUnit stubs, by class name, with which a generated test compiles and runs when JUnit is not on the
 * class path.
 */
export const JUNIT_STUBS: Record<string, string> = Object.fromEntries(
  [
    ['org.junit', 'Assert'],
    ['org.junit.jupiter.api', 'Assertions'],
  ].flatMap(([packageName, assertClassName]) => [
    [`${packageName}.Test`, `package ${packageName}; public @interface Test { long timeout() default 0; }`],
    [`${packageName}.Timeout`, `package ${packageName}; public @interface Timeout { long value(); }`],
    [
      `${packageName}.${assertClassName}`,
      `package ${packageName}; public class ${assertClassName} { public static void assertEquals(Object a, Object b) { if (!a.equals(b)) throw new AssertionError(); } }`,
    ],
  ]),
);

const API_TEMPLATES: Record<
  HadoopApi,
  {
    imports: string[];
    generateFormatFactory: (name: string) => string;
    planExpression: string;
    readLoop: string;
  }
> = {
  mapreduce: {
    imports: [
      'InputFormat',
      'InputSplit',
      'Job',
      'RecordReader',
      'TaskAttemptContext',
      'TaskAttemptID',
      'task.TaskAttemptContextImpl',
    ],
    generateFormatFactory: (name) => `private static InputFormat<?, ?> createFormat(JobConf conf) {
    return ReflectionUtils.newInstance(${name}.class, conf);
  }`,
    planExpression: 'createFormat(conf).getSplits(Job.getInstance(conf))',
    readLoop: `TaskAttemptContext context = new TaskAttemptContextImpl(conf, new TaskAttemptID());
    try (RecordReader<?, ?> reader = createFormat(conf).createRecordReader(split, context)) {
      reader.initialize(split, context);
      while (reader.nextKeyValue()) addRecord(records, reader.getCurrentKey(), reader.getCurrentValue());
    }`,
  },
  mapred: {
    imports: ['InputFormat', 'InputSplit', 'RecordReader', 'Reporter'],
    generateFormatFactory: (name) => `@SuppressWarnings("unchecked")
  private static InputFormat<Object, Object> createFormat(JobConf conf) {
    return (InputFormat<Object, Object>) (InputFormat<?, ?>) ReflectionUtils.newInstance(${name}.class, conf);
  }`,
    planExpression: 'Arrays.asList(createFormat(conf).getSplits(conf, conf.getNumMapTasks()))',
    readLoop: `RecordReader<Object, Object> reader = createFormat(conf).getRecordReader(split, conf, Reporter.NULL);
    Object key = reader.createKey();
    Object value = reader.createValue();
    while (reader.next(key, value)) addRecord(records, key, value);
    reader.close();`,
  },
};

const generateClassReloader = (testName: string, packageName: string): string => `
  /** Reloads the classes, so that each split starts with new static state, as in a separate task JVM. */
  private static Class<?> reloadTestClass() throws Exception {
    ClassLoader loader = new ClassLoader(${testName}.class.getClassLoader()) {
      @Override
      protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        if (${packageName ? `!name.startsWith(${quoteJavaString(`${packageName.split('.').slice(0, 2).join('.')}.`)})` : 'name.contains(".")'}) return super.loadClass(name, resolve);
        if (findLoadedClass(name) != null) return findLoadedClass(name);
        try (java.io.InputStream file = getParent().getResourceAsStream(name.replace('.', '/') + ".class")) {
          if (file == null) throw new ClassNotFoundException(name);
          java.io.ByteArrayOutputStream bytes = new java.io.ByteArrayOutputStream();
          org.apache.hadoop.io.IOUtils.copyBytes(file, bytes, 4096);
          return defineClass(name, bytes.toByteArray(), 0, bytes.size());
        } catch (java.io.IOException exception) {
          throw new ClassNotFoundException(name, exception);
        }
      }
    };
    return loader.loadClass(${testName}.class.getName());
  }
`;

const FORMAT_CONTENT_METHOD = `/** Returns the complete content of a key or value, since toString may omit fields. */
  private static String formatContent(Object value) throws Exception {
    if (value == null || value instanceof Enum || value instanceof CharSequence) return String.valueOf(value);
    if (value.getClass().isArray()) return Arrays.deepToString(new Object[] { value });
    if (value.getClass().getName().matches("java\\\\..*|org\\\\.apache\\\\.hadoop\\\\.io\\\\.(?!Array)\\\\w+")) return value.toString();
    try {
      byte[] serialized = value instanceof Writable ? WritableUtils.toByteArray((Writable) value) : new byte[0];
      if (serialized.length > 0) return new String(serialized, StandardCharsets.ISO_8859_1);
    } catch (RuntimeException exception) {
      // Serialization failed, so fall back to the fields.
    }
    List<String> fields = new ArrayList<>();
    for (Class<?> type = value.getClass(); !type.getName().startsWith("java."); type = type.getSuperclass()) {
      for (Field field : type.getDeclaredFields()) {
        if (field.isSynthetic() || (field.getModifiers() & (Modifier.STATIC | Modifier.TRANSIENT)) != 0) continue;
        field.setAccessible(true);
        fields.add(field.getName() + "=" + formatContent(field.get(value)));
      }
    }
    return fields.toString();
  }`;

function generateImports({ input, unsplitConf }: MinimalCase, { api, usesJupiter }: JUnitTarget): string {
  const javaImports = [
    'lang.reflect.Field',
    'lang.reflect.Modifier',
    'nio.charset.StandardCharsets',
    'nio.file.Files',
    'nio.file.Path',
  ];
  const utilImports = [
    'ArrayList',
    'Arrays',
    'Collections',
    'List',
    ...(isUtf8Text(input) ? [] : ['Base64']),
  ];
  const hadoopImports = [
    'io.Writable',
    'io.WritableUtils',
    'mapred.FileInputFormat',
    'mapred.JobConf',
    'util.ReflectionUtils',
  ];
  const apiImports = [
    ...API_TEMPLATES[api].imports,
    ...(unsplitConf ? [] : [api === 'mapred' ? 'FileSplit' : 'lib.input.FileSplit']),
  ];
  return [
    ...javaImports.map((type) => `java.${type}`),
    ...utilImports.map((type) => `java.util.${type}`),
    ...[...hadoopImports, ...apiImports.map((type) => `${api}.${type}`)].map(
      (type) => `org.apache.hadoop.${type}`,
    ),
    ...(usesJupiter ? ['org.junit.jupiter.api.Test', 'org.junit.jupiter.api.Timeout'] : ['org.junit.Test']),
  ]
    .sort()
    .map((type) => `import ${type};`)
    .join('\n');
}

export function generateJUnitTest(minimalCase: MinimalCase, conf: Conf, target: JUnitTarget): string {
  const { fileName, input, counterexample, unsplitConf, keysMayDiffer } = minimalCase;
  const { packageName, testName, formatClass, api, usesJupiter, reloadsClasses } = target;
  const formatPropertyArray = (overrides: Conf | undefined): string =>
    `{${Object.entries({ ...conf, ...overrides })
      .map(([key, value]) => `\n    ${quoteJavaString(key)}, ${quoteJavaString(value)},`)
      .join('')}\n  }`;
  const fullFileSplit =
    'new FileSplit(new org.apache.hadoop.fs.Path(file.toUri()), 0, INPUT.length, new String[0])';
  const expectedExpression = unsplitConf
    ? 'readAllSplits(file, UNSPLIT)'
    : `readSplit(createConf(file, UNSPLIT), ${fullFileSplit})`;
  const { baseline } = counterexample.variant ?? {};
  const comparison =
    baseline === undefined
      ? `List<String> expected = ${expectedExpression};
      Collections.sort(actual);
      Collections.sort(expected);
      assertEquals(expected, actual);`
      : `Files.write(file, ${quoteJavaString(Buffer.from(baseline, 'base64').toString())}.getBytes(StandardCharsets.UTF_8));
      assertEquals(readAllSplits(file, SPLIT).size(), actual.size());`;
  const methodName =
    baseline === undefined ? 'returnsSameRecordsWhenSplitAndUnsplit' : 'returnsSameRecordCountAsBaseline';
  const taskExpression = reloadsClasses
    ? '(List<String>) reloadTestClass().getMethod("runTask", Path.class, String[].class, int.class).invoke(null, file, properties, index)'
    : 'runTask(file, properties, index)';
  return `${packageName && `package ${packageName};\n\n`}import static ${usesJupiter ? 'org.junit.jupiter.api.Assertions' : 'org.junit.Assert'}.assertEquals;

${generateImports(minimalCase, target)}

public class ${testName} {
  private static final byte[] INPUT = ${isUtf8Text(input) ? `${quoteJavaString(input.toString())}.getBytes(StandardCharsets.UTF_8)` : `Base64.getDecoder().decode("${input.toString('base64')}")`};
  private static final String[] UNSPLIT = ${formatPropertyArray(unsplitConf)};
  private static final String[] SPLIT = ${formatPropertyArray(counterexample.conf)};

  ${usesJupiter ? '@Test\n  @Timeout(60)' : '@Test(timeout = 60_000)'}
  public void ${methodName}() throws Exception {
    Path file = Files.write(Files.createTempDirectory("split-test").resolve(${quoteJavaString(fileName)}), INPUT);
    try {
      List<String> actual = readAllSplits(file, SPLIT);
      ${comparison}
    } finally {
      Files.delete(file);
      Files.delete(file.getParent());
    }
  }

  private static JobConf createConf(Path file, String[] properties) {
    JobConf conf = new JobConf();
    for (int i = 0; i < properties.length; i += 2) conf.set(properties[i], properties[i + 1]);
    conf.setIfUnset("fs.local.block.size", "" + conf.getLongBytes("dfs.blocksize", 128L << 20));
    FileInputFormat.setInputPaths(conf, new org.apache.hadoop.fs.Path(file.getParent().toUri()));
    return conf;
  }

  ${API_TEMPLATES[api].generateFormatFactory(formatClass)}

  private static List<InputSplit> planSplits(JobConf conf) throws Exception {
    return ${API_TEMPLATES[api].planExpression};
  }

  ${reloadsClasses ? '@SuppressWarnings("unchecked")\n  ' : ''}private static List<String> readAllSplits(Path file, String[] properties) throws Exception {
    List<String> records = new ArrayList<>();
    int splitCount = planSplits(createConf(file, properties)).size();
    for (int index = 0; index < splitCount; index++) {
      records.addAll(${taskExpression});
    }
    return records;
  }

  public static List<String> runTask(Path file, String[] properties, int index) throws Exception {
    JobConf conf = createConf(file, properties);
    return readSplit(conf, planSplits(conf).get(index));
  }

  private static List<String> readSplit(JobConf conf, InputSplit split) throws Exception {
    List<String> records = new ArrayList<>();
    ${API_TEMPLATES[api].readLoop}
    return records;
  }

  private static void addRecord(List<String> records, Object key, Object value) throws Exception {
    if (records.size() == 1_000_000) throw new AssertionError("The reader returned more than 1,000,000 records for one split.");
    records.add(${keysMayDiffer ? 'formatContent(value)' : 'formatContent(key) + "\\t" + formatContent(value)'});
  }

  ${FORMAT_CONTENT_METHOD}
${reloadsClasses ? generateClassReloader(testName, packageName) : ''}}
`;
}
