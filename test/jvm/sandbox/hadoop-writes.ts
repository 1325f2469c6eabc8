// A driver that performs each type of write through a Hadoop FileSystem, and asserts that the result is
// visible to later reads.
import type { FileOperation } from '../../../src/common/data/file-operations';
import { generateMainClass, generateSubmissionCode } from '../driver/support';

export const JAVA_HELPER_METHODS = `
  static void check(boolean condition) { if (!condition) throw new AssertionError(); }
  static String read(FileSystem fs, Path path) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    IOUtils.copyBytes(fs.open(path), bytes, 512, true);
    return bytes.toString();
  }
  static void write(OutputStream stream, String text) throws IOException { stream.write(text.getBytes()); stream.close(); }`;

/**
 * Pairs of a Java statement and the operation that the sandbox reports for it on a remote file system. `DIR`
 * initially contains the files `b` and `c`.
 */
const WRITE_CASES = [
  ['write(fs.append(file), "+"); check(read(fs, file).equals("...+"));', 'append DIR/b'],
  ['fs.truncate(file, 1); check(fs.getFileStatus(file).getLen() == 1);', 'truncate DIR/b'],
  [
    'fs.concat(file, new Path[] { new Path(directory, "c") }); check(read(fs, file).equals("...."));',
    'concat DIR/b DIR/c',
  ],
  [
    'fs.setPermission(file, new org.apache.hadoop.fs.permission.FsPermission("600")); check(fs.getFileStatus(file).getPermission().toShort() == 0600);',
    'setPermission DIR/b',
  ],
  [
    'fs.setOwner(file, "nobody", null); check(fs.getFileStatus(file).getOwner().equals("nobody"));',
    'setOwner DIR/b',
  ],
  [
    'fs.setTimes(file, 1000, 1000); check(fs.getFileStatus(file).getModificationTime() == 1000);',
    'setTimes DIR/b',
  ],
  ['write(fs.create(file, true), "new"); check(read(fs, file).equals("new"));', 'overwrite DIR/b'],
  [
    'write(fs.createFile(new Path(directory, "built")).overwrite(true).build(), "built"); check(read(fs, new Path(directory, "built")).equals("built"));',
    'create DIR/built',
  ],
  [
    'check(fs.mkdirs(new Path(directory, "x/y")) && fs.isDirectory(new Path(directory, "x")));',
    'mkdir DIR/x/y',
  ],
  [
    'fs.copyFromLocalFile(new Path("spare"), new Path(directory, "up")); check(read(fs, new Path(directory, "up")).equals("x"));',
    'create DIR/up',
  ],
  ['fs.copyToLocalFile(file, new Path("down")); check(new File("down").length() == 3);', 'create ./down'],
  [
    'check(fs.rename(file, new Path(directory, "z")) && !fs.exists(file) && fs.listStatus(directory).length == 4);',
    'rename DIR/b DIR/z',
  ],
  ['check(fs.delete(directory, true) && !fs.exists(new Path(directory, "c")));', 'delete DIR'],
];

/**
 * The source of a driver that runs all `WRITE_CASES`. Its argument is the target directory, which is also the
 * job's output directory.
 */
export const EVERY_WRITE_DRIVER = generateMainClass(
  `Path directory = new Path(args[0]);
  Path file = new Path(directory, "b");
  FileSystem fs = directory.getFileSystem(new Configuration());
  check(read(fs, file).equals("..."));
  ${WRITE_CASES.map(([statement]) => statement).join('\n')}
  fs.close();
  ${generateSubmissionCode().replace('new Path("out")', 'directory')}`,
  'mapreduce',
  JAVA_HELPER_METHODS,
);

export const getExpectedOperations = (directory: string) =>
  WRITE_CASES.map(([, operation]) => operation.replaceAll('DIR', directory));

export const formatOperations = (operations: FileOperation[], workingDirectory: string) =>
  operations.map(({ name, targets }) => [name, ...targets].join(' ').replaceAll(workingDirectory, '.'));
