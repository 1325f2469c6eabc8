import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousFileChannel;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.nio.file.SecureDirectoryStream;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Arrays;
import java.util.Random;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FileUtil;

/** Operations through java.io, java.nio.file, channels and Hadoop's local file system. */
class LocalOperations extends RandomOperations {

  private static final boolean IS_UNIX = File.separatorChar == '/';
  private static final String[] LINK_TARGETS = { "a", "b", "d", "n", "l", "d/a", "./e" };

  /** The root directory of the test tree, relative to the working directory. */
  private final String root;
  private final String workingDirectory = new File("").getAbsolutePath();

  LocalOperations(Random random, String root) throws IOException {
    super(random);
    this.root = root;
    addIoOperations();
    addNioOperations();
    addChannelOperations();
    if (!IS_UNIX) return;
    addUnixOperations();
    FileSystem local = FileSystem.getLocal(HadoopOperations.createConfiguration());
    HadoopOperations.addOperations(this, local, path ->
      new org.apache.hadoop.fs.Path(path.startsWith("*") ? root + "/" + path : path)
    );
  }

  /** Returns a relative or an absolute path, sometimes with "." or ".." in it. */
  @Override
  String choosePath() {
    String dotSegments = choose(new String[] { "", "", "", "", "", "", "./", "e/../" });
    String path = root + "/" + dotSegments + super.choosePath();
    return random.nextInt(4) == 0 ? workingDirectory + "/" + path : path;
  }

  private LinkOption[] chooseLinkOptions() {
    return random.nextBoolean() ? new LinkOption[0] : new LinkOption[] { NOFOLLOW_LINKS };
  }

  private void addIoOperations() {
    addCommand("FileOutputStream", (a, b) -> writeAndClose(new FileOutputStream(a, random.nextBoolean())));
    addQuery("FileInputStream", (a, b) -> readAndClose(new FileInputStream(a)));
    addQuery("RandomAccessFile", (a, b) -> {
      try (RandomAccessFile file = new RandomAccessFile(a, "rw")) {
        file.seek(1);
        file.write(createContent());
        return file.length();
      }
    });
    addQuery("File.createNewFile", (a, b) -> new File(a).createNewFile());
    addQuery("File.delete", (a, b) -> new File(a).delete());
    addQuery("File.mkdir", (a, b) -> new File(a).mkdir());
    addQuery("File.mkdirs", (a, b) -> new File(a).mkdirs());
    addQuery("File.list", (a, b) ->
      new File(a).list() == null ? null : new TreeSet<>(Arrays.asList(new File(a).listFiles()))
    );
    addQuery("File.getCanonicalPath", (a, b) -> new File(a).getCanonicalPath());
    addQuery(
      "File.setLastModified",
      (a, b) -> new File(a).setLastModified(5000) && new File(a).lastModified() == 5000
    );
    addQuery("File.stat", (a, b) -> {
      File file = new File(a);
      return Arrays.asList(
        file.exists(),
        file.isDirectory(),
        file.canWrite(),
        file.isFile() ? file.length() : -1
      );
    });
    addQuery("File.createTempFile", (a, b) -> {
      File file = File.createTempFile("tmp", ".x", new File(a));
      return file.isFile() && file.delete();
    });
  }

  private void addNioOperations() {
    addCommand("Files.write", (a, b) -> Files.write(Paths.get(a), createContent()));
    addCommand("Files.append", (a, b) -> Files.write(Paths.get(a), createContent(), APPEND));
    addQuery("Files.newInputStream", (a, b) -> readAndClose(Files.newInputStream(Paths.get(a))));
    addCommand("Files.createFile", (a, b) -> Files.createFile(Paths.get(a)));
    addCommand("Files.createDirectory", (a, b) -> Files.createDirectory(Paths.get(a)));
    addCommand("Files.createDirectories", (a, b) -> Files.createDirectories(Paths.get(a)));
    addCommand("Files.delete", (a, b) -> Files.delete(Paths.get(a)));
    addQuery("Files.deleteIfExists", (a, b) -> Files.deleteIfExists(Paths.get(a)));
    addCommand("Files.copy", (a, b) -> Files.copy(Paths.get(a), Paths.get(b), chooseLinkOptions()));
    addCommand("Files.copy replacing", (a, b) -> Files.copy(Paths.get(a), Paths.get(b), REPLACE_EXISTING));
    addCommand("Files.move", (a, b) -> Files.move(Paths.get(a), Paths.get(b)));
    addCommand("Files.move replacing", (a, b) -> Files.move(Paths.get(a), Paths.get(b), REPLACE_EXISTING));
    addQuery("Files.isSameFile", (a, b) -> Files.isSameFile(Paths.get(a), Paths.get(b)));
    addQuery("Path.toRealPath", (a, b) -> Paths.get(a).toRealPath());
    addQuery("Path.toUri", (a, b) -> Paths.get(a).toUri().toString().endsWith("/"));
    addQuery("Files.exists", (a, b) -> {
      Path path = Paths.get(a);
      LinkOption[] options = chooseLinkOptions();
      return Arrays.asList(
        Files.exists(path, options),
        Files.notExists(path, options),
        Files.isDirectory(path, options),
        Files.isRegularFile(path),
        Files.isReadable(path)
      );
    });
    addQuery("Files.readAttributes", (a, b) -> {
      BasicFileAttributes attributes = Files.readAttributes(
        Paths.get(a),
        BasicFileAttributes.class,
        chooseLinkOptions()
      );
      return attributes.isRegularFile() ? attributes.size() : attributes.isSymbolicLink();
    });
    addQuery("Files.setLastModifiedTime", (a, b) ->
      Files.getAttribute(
        Files.setLastModifiedTime(Paths.get(a), FileTime.fromMillis(7000)),
        "lastModifiedTime"
      )
    );
    addQuery("Files.walk", (a, b) -> {
      try (Stream<Path> paths = Files.walk(Paths.get(a))) {
        return paths.sorted().collect(Collectors.toList());
      }
    });
  }

  private void addChannelOperations() {
    addQuery("FileChannel.truncate", (a, b) -> {
      try (FileChannel channel = FileChannel.open(Paths.get(a), WRITE)) {
        return channel.truncate(2).size();
      }
    });
    addCommand("FileChannel.map", (a, b) -> {
      // Windows cannot delete or truncate a file until its mapping is collected.
      try (
        FileChannel channel = FileChannel.open(
          Paths.get(a),
          READ,
          WRITE,
          random.nextBoolean() ? CREATE : CREATE_NEW
        )
      ) {
        if (IS_UNIX) channel.map(FileChannel.MapMode.READ_WRITE, 0, 1).put((byte) '#');
      }
    });
    addQuery("AsynchronousFileChannel", (a, b) -> {
      try (AsynchronousFileChannel channel = AsynchronousFileChannel.open(Paths.get(a), WRITE, CREATE)) {
        return channel.write(ByteBuffer.wrap(createContent()), 0).get();
      }
    });
    addQuery("DELETE_ON_CLOSE", (a, b) ->
      Files.isRegularFile(Paths.get(a), NOFOLLOW_LINKS)
        ? readAndClose(Files.newInputStream(Paths.get(a), DELETE_ON_CLOSE))
        : "skipped"
    );
  }

  private void addUnixOperations() {
    addQuery("File.renameTo", (a, b) -> new File(a).renameTo(new File(b)));
    addCommand("Files.move atomically", (a, b) -> Files.move(Paths.get(a), Paths.get(b), ATOMIC_MOVE));
    addCommand("Files.createSymbolicLink", (a, b) ->
      Files.createSymbolicLink(Paths.get(a), Paths.get(choose(LINK_TARGETS)))
    );
    addCommand("Files.createSymbolicLink absolute", (a, b) ->
      Files.createSymbolicLink(Paths.get(a), Paths.get(b).toAbsolutePath())
    );
    addCommand("Files.createLink", (a, b) -> {
      if (!Files.isSymbolicLink(Paths.get(b))) Files.createLink(Paths.get(a), Paths.get(b));
    });
    addQuery("Files.readSymbolicLink", (a, b) -> Files.readSymbolicLink(Paths.get(a)));
    addQuery("File.setReadOnly", (a, b) -> new File(a).isFile() && new File(a).setReadOnly());
    addCommand("Files.setPosixFilePermissions", (a, b) ->
      Files.setPosixFilePermissions(Paths.get(a), PosixFilePermissions.fromString("rwx------"))
    );
    addQuery("FileUtil.chmod", (a, b) -> FileUtil.chmod(a, "go+rx", random.nextBoolean()));
    addQuery("FileUtil.fullyDelete", (a, b) -> random.nextInt(3) == 0 && FileUtil.fullyDelete(new File(a)));
    addQuery("FileUtil.readLink", (a, b) -> FileUtil.readLink(new File(a)));
    addCommand("SecureDirectoryStream.deleteFile", (a, b) -> {
      try (DirectoryStream<Path> stream = Files.newDirectoryStream(Paths.get(a))) {
        if (!Files.isDirectory(Paths.get(a, "a"))) ((SecureDirectoryStream<Path>) stream).deleteFile(
          Paths.get("a")
        );
      }
    });
  }

  @Override
  String describeTree() throws IOException {
    StringBuilder description = new StringBuilder();
    try (Stream<Path> paths = Files.walk(Paths.get(root))) {
      for (Path path : paths.sorted().collect(Collectors.toList())) {
        description.append(path).append(' ');
        if (Files.isSymbolicLink(path)) description.append("-> ").append(Files.readSymbolicLink(path));
        else if (IS_UNIX) description.append(
          PosixFilePermissions.toString(Files.getPosixFilePermissions(path))
        );
        if (Files.isRegularFile(path, NOFOLLOW_LINKS)) description
          .append(' ')
          .append(readAndClose(Files.newInputStream(path)));
        description.append("; ");
      }
    }
    return removeRoot(description.toString());
  }

  @Override
  String removeRoot(String text) {
    return text.replace(workingDirectory, "CWD");
  }
}
