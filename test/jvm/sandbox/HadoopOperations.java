import java.io.IOException;
import java.util.EnumSet;
import java.util.Random;
import java.util.TreeSet;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.CreateFlag;
import org.apache.hadoop.fs.FileContext;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FileUtil;
import org.apache.hadoop.fs.Options;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RemoteIterator;
import org.apache.hadoop.fs.permission.FsPermission;

/** Operations through FileSystem and FileContext, on any scheme. */
class HadoopOperations extends RandomOperations {

  private final Path root;
  private final FileSystem fs;

  HadoopOperations(Random random, Path root) throws IOException {
    super(random);
    this.root = root;
    fs = root.getFileSystem(createConfiguration());
    addOperations(this, fs, path -> new Path(root, path));
    addQuery("fs.listFiles", (a, b) -> describeStatuses(fs.listFiles(new Path(root, a), true)));
    addQuery("fs.listLocatedStatus", (a, b) -> describeStatuses(fs.listLocatedStatus(new Path(root, a))));
    addQuery("fs.getContentSummary", (a, b) -> fs.getContentSummary(new Path(root, a)).getLength());
    addCommand("fs.append", (a, b) -> writeAndClose(fs.append(new Path(root, a))));
    addCommand("fs.setXAttr", (a, b) -> fs.setXAttr(new Path(root, a), "user.x", createContent()));
    addQuery("fs.getXAttr", (a, b) -> new String(fs.getXAttr(new Path(root, a), "user.x")));
    addQuery("fs.truncate", (a, b) -> fs.truncate(new Path(root, a), 0));
  }

  interface PathFactory {
    Path createPath(String name);
  }

  static Configuration createConfiguration() {
    Configuration conf = new Configuration();
    conf.set("dfs.client.use.datanode.hostname", "true");
    conf.set("dfs.replication", "1");
    return conf;
  }

  /** Adds the operations that local and remote file systems have in common. */
  static void addOperations(RandomOperations operations, FileSystem fs, PathFactory pathFactory)
    throws IOException {
    FileContext context = FileContext.getFileContext(fs.getUri(), fs.getConf());
    operations.addCommand("fs.create", (a, b) ->
      operations.writeAndClose(fs.create(pathFactory.createPath(a), operations.random.nextBoolean()))
    );
    operations.addCommand("fs.createFile", (a, b) ->
      operations.writeAndClose(fs.createFile(pathFactory.createPath(a)).overwrite(true).build())
    );
    operations.addQuery("fs.createNewFile", (a, b) -> fs.createNewFile(pathFactory.createPath(a)));
    operations.addQuery("fs.mkdirs", (a, b) -> fs.mkdirs(pathFactory.createPath(a)));
    operations.addQuery("fs.delete", (a, b) ->
      fs.delete(pathFactory.createPath(a), operations.random.nextInt(3) == 0)
    );
    operations.addQuery("fs.open", (a, b) -> readAndClose(fs.open(pathFactory.createPath(a))));
    operations.addQuery("fs.exists", (a, b) -> fs.exists(pathFactory.createPath(a)));
    operations.addQuery("fs.getFileStatus", (a, b) ->
      describeStatus(fs.getFileStatus(pathFactory.createPath(a)))
    );
    operations.addQuery("fs.getPermission", (a, b) ->
      fs.getFileStatus(pathFactory.createPath(a)).getPermission()
    );
    operations.addQuery("fs.listStatus", (a, b) ->
      describeStatuses(fs.listStatus(pathFactory.createPath(a), path -> !path.getName().equals("b")))
    );
    operations.addQuery("fs.globStatus", (a, b) ->
      describeStatuses(fs.globStatus(pathFactory.createPath("*/[a-n]")))
    );
    operations.addCommand("fs.setPermission", (a, b) ->
      fs.setPermission(pathFactory.createPath(a), new FsPermission("750"))
    );
    operations.addQuery("fs.setTimes", (a, b) -> {
      fs.setTimes(pathFactory.createPath(a), 86_400_000, -1);
      return fs.getFileStatus(pathFactory.createPath(a)).getModificationTime();
    });
    // A local rename that fails falls back on a copy, which never ends for a directory and its descendant.
    operations.addQuery("fs.rename", (a, b) ->
      isLocalDirectory(fs, pathFactory.createPath(a))
        ? "skipped"
        : fs.rename(pathFactory.createPath(a), pathFactory.createPath(b))
    );
    operations.addQuery("FileUtil.copy", (a, b) ->
      fs.isDirectory(pathFactory.createPath(a))
        ? "skipped"
        : FileUtil.copy(
            fs,
            pathFactory.createPath(a),
            fs,
            pathFactory.createPath(b),
            false,
            false,
            fs.getConf()
          )
    );
    operations.addCommand("context.create", (a, b) ->
      operations.writeAndClose(
        context.create(
          pathFactory.createPath(a),
          EnumSet.of(CreateFlag.CREATE, CreateFlag.OVERWRITE),
          Options.CreateOpts.repFac((short) 1)
        )
      )
    );
    operations.addCommand("context.mkdir", (a, b) ->
      context.mkdir(pathFactory.createPath(a), FsPermission.getDirDefault(), true)
    );
    operations.addCommand("context.rename", (a, b) -> {
      if (!isLocalDirectory(fs, pathFactory.createPath(a))) context.rename(
        pathFactory.createPath(a),
        pathFactory.createPath(b),
        Options.Rename.OVERWRITE
      );
    });
    operations.addQuery("context.delete", (a, b) -> context.delete(pathFactory.createPath(a), false));
    operations.addQuery("context.open", (a, b) -> readAndClose(context.open(pathFactory.createPath(a))));
    operations.addQuery("context.listStatus", (a, b) ->
      describeStatuses(context.listStatus(pathFactory.createPath(a)))
    );
  }

  private static boolean isLocalDirectory(FileSystem fs, Path path) throws IOException {
    return fs.getScheme().equals("file") && fs.isDirectory(path);
  }

  private static String describeStatus(FileStatus status) {
    return status.getPath().toUri().getPath() + ":" + (status.isDirectory() ? "directory" : status.getLen());
  }

  private static String describeStatuses(FileStatus[] statuses) {
    TreeSet<String> descriptions = new TreeSet<>();
    for (FileStatus status : statuses) descriptions.add(describeStatus(status));
    return descriptions.toString();
  }

  private static String describeStatuses(RemoteIterator<? extends FileStatus> statuses) throws IOException {
    TreeSet<String> descriptions = new TreeSet<>();
    while (statuses.hasNext()) descriptions.add(describeStatus(statuses.next()));
    return descriptions.toString();
  }

  /** HDFS wraps many errors in RemoteException, so only whether a call fails is compared. */
  @Override
  String describeError(Throwable error) {
    return error instanceof IOException ? "IOException" : super.describeError(error);
  }

  @Override
  String describeTree() throws IOException {
    return removeRoot(describeDirectory(root));
  }

  private String describeDirectory(Path directory) throws IOException {
    TreeSet<String> descriptions = new TreeSet<>();
    for (FileStatus status : fs.listStatus(directory)) {
      String content = status.isDirectory()
        ? describeDirectory(status.getPath())
        : readAndClose(fs.open(status.getPath()));
      descriptions.add(status.getPath().getName() + " " + status.getPermission() + " " + content);
    }
    return descriptions.toString();
  }

  @Override
  String removeRoot(String text) {
    return text.replace(root.toUri().getPath(), "ROOT");
  }
}
