import assert from 'node:assert/strict';
import { requireHadoop } from '../../support/hadoop';
import { captureTree } from '../../support/tree-snapshot';
import { startMockWebHdfs, stopServers } from '../../support/webhdfs';
import {
  runProjectDriver,
  generateMainClass,
  createProject,
  generateSubmissionCode,
} from '../driver/support';
import { EVERY_WRITE_DRIVER, formatOperations, JAVA_HELPER_METHODS } from './hadoop-writes';

describe("A driver's writes through Hadoop's file systems", function () {
  this.timeout(300_000);
  before(async function () {
    await requireHadoop(this);
  });
  after(stopServers);

  it('leave a local output directory unchanged', async () => {
    // The checksummed local file system does not support append, and only root can change a file's owner.
    const source = EVERY_WRITE_DRIVER.replace(
      'directory.getFileSystem(new Configuration())',
      'FileSystem.getLocal(new Configuration()).getRaw()',
    )
      .replace(/fs\.(?:setOwner|setPermission|concat).*/g, '')
      .replace('.length == 4', '.length == 5');
    const directory = createProject(source, { 'out/b': '...', 'out/c': '...', spare: 'x' });
    const treeBefore = captureTree(directory);
    const { operations, findings } = await runProjectDriver(directory, ['out']);
    assert.deepEqual([captureTree(directory), findings], [treeBefore, []]);
    assert.deepEqual(formatOperations(operations, directory), [
      'append ./out/b',
      'setTimes ./out/b',
      'overwrite ./out/b',
      'create ./out/built',
      'mkdir ./out/x/y',
      'create ./out/up',
      'create ./down',
      'rename ./out/b ./out/z',
      'delete ./out',
    ]);
  });

  it('succeed without sending a write request to a server that rejects all requests', async () => {
    const methods = new Set<string | undefined>();
    const { root } = await startMockWebHdfs((_url, response) => {
      methods.add(response.req.method);
      return response.writeHead(403).end();
    });
    const statements = `Path file = new Path(args[0], "new");
      FileSystem fs = file.getFileSystem(new Configuration());
      check(fs.delete(new Path(args[0], "old"), true));
      write(fs.create(file), "text");
      check(read(fs, file).equals("text"));`;
    const directory = createProject(
      generateMainClass(statements + generateSubmissionCode(), 'mapreduce', JAVA_HELPER_METHODS),
    );
    const { operations } = await runProjectDriver(directory, [`${root}/dir`]);
    assert.deepEqual([...methods], ['GET']);
    assert.deepEqual(formatOperations(operations, directory), [
      `delete ${root}/dir/old`,
      `create ${root}/dir/new`,
    ]);
  });

  it('are redirected regardless of how the file system object was created', async () => {
    const directoryNames = ['bare', 'raw', 'constructed', 'context', 'shell', 'trash', 'util', 'overriding'];
    const directory = createProject(
      generateMainClass(
        `Configuration conf = new Configuration();
        FileSystem.get(new Configuration(false)).delete(new Path("bare"), true);
        FileSystem.getLocal(conf).getRawFileSystem().delete(new Path("raw"), true);
        FileSystem constructed = new RawLocalFileSystem();
        constructed.initialize(URI.create("file:///"), conf);
        constructed.delete(new Path("constructed"), true);
        FileContext context = FileContext.getLocalFSFileContext();
        context.rename(new Path("context"), new Path("moved"));
        check(!context.util().exists(new Path("context")));
        context.create(new Path("context/new"), EnumSet.of(CreateFlag.CREATE), org.apache.hadoop.fs.Options.CreateOpts.createParent()).close();
        check(ToolRunner.run(new FsShell(conf), new String[] { "-rm", "-r", "-skipTrash", "shell" }) == 0);
        System.setProperty("user.home", new File("home").getAbsolutePath());
        conf.set("fs.trash.interval", "10");
        check(new Trash(conf).moveToTrash(new Path("trash")));
        FileUtil.copy(constructed, new Path("in/a.txt"), new File("util/file"), false, conf);
        FileUtil.fullyDelete(new File("util"));
        FileSystem overriding = new RawLocalFileSystem() {
          @Override public boolean delete(Path path, boolean recursive) { return new File("overriding/file").delete(); }
        };
        overriding.delete(new Path("overriding"), true);
        for (FileStatus status : constructed.listStatus(new Path("."))) System.out.print(status.getPath().getName().charAt(0));
        check(ToolRunner.run(new FsShell(conf), new String[] { "-put", "in/a.txt", "in/b.txt" }) == 0);
        ${generateSubmissionCode()}`,
        'mapreduce',
        JAVA_HELPER_METHODS,
      ),
      Object.fromEntries(directoryNames.map((name) => [`${name}/file`, name])),
    );
    const treeBefore = captureTree(directory);
    const submission = await runProjectDriver(directory);
    assert.deepEqual(captureTree(directory), treeBefore);
    const writes = formatOperations(submission.operations, directory).join('\n');
    for (const name of directoryNames)
      assert.match(writes, new RegExp(`^(?:delete|rename) \\./${name}\\b`, 'm'));
    // The initials of the entries that the driver lists in its working directory: context, home, in, moved,
    // overriding and src.
    assert.equal([...submission.output!.split('\n').at(-1)!].sort().join(''), 'chimos');
    assert.equal(submission.job.jvm, true);
  });
});
