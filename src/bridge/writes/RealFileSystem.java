package inputformat.bridge.writes;

import inputformat.sandbox.Sandbox;
import java.io.IOException;
import java.net.URI;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.AbstractFileSystem;
import org.apache.hadoop.fs.BlockLocation;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/** Read-only access to a hooked FileSystem or AbstractFileSystem, with its hooks disabled. */
final class RealFileSystem {

  private static final ThreadLocal<Boolean> IS_IN_USE = new ThreadLocal<>();

  /** Exactly one of `fileSystem` and `abstractFileSystem` is not null. */
  private final FileSystem fileSystem;
  private final AbstractFileSystem abstractFileSystem;

  RealFileSystem(Object target) {
    fileSystem = target instanceof FileSystem ? (FileSystem) target : null;
    abstractFileSystem = fileSystem == null ? (AbstractFileSystem) target : null;
  }

  /** Returns whether the current thread is running a read through this class. */
  static boolean isInUse() {
    return IS_IN_USE.get() != null;
  }

  private static <T> T runUnhooked(Sandbox.ThrowingSupplier<T, IOException> readOperation)
    throws IOException {
    IS_IN_USE.set(true);
    try {
      return readOperation.get();
    } finally {
      IS_IN_USE.remove();
    }
  }

  URI getUri() {
    return fileSystem == null ? abstractFileSystem.getUri() : fileSystem.getUri();
  }

  Configuration getConf() {
    return fileSystem == null || fileSystem.getConf() == null
      ? new Configuration(false)
      : fileSystem.getConf();
  }

  Path makeQualified(Path path) {
    return fileSystem == null ? abstractFileSystem.makeQualified(path) : fileSystem.makeQualified(path);
  }

  long getDefaultBlockSize(Path path) {
    return fileSystem == null ? 128L << 20 : fileSystem.getDefaultBlockSize(path);
  }

  short getDefaultReplication(Path path) {
    return fileSystem == null ? 3 : fileSystem.getDefaultReplication(path);
  }

  FileStatus getFileStatus(Path path) throws IOException {
    return runUnhooked(() ->
      fileSystem == null ? abstractFileSystem.getFileStatus(path) : fileSystem.getFileStatus(path)
    );
  }

  FileStatus[] listStatus(Path path) throws IOException {
    return runUnhooked(() ->
      fileSystem == null ? abstractFileSystem.listStatus(path) : fileSystem.listStatus(path)
    );
  }

  FSDataInputStream open(Path path) throws IOException {
    return runUnhooked(() ->
      fileSystem == null ? abstractFileSystem.open(path, 4096) : fileSystem.open(path)
    );
  }

  Map<String, byte[]> getXAttrs(Path path) throws IOException {
    return runUnhooked(() ->
      fileSystem == null ? abstractFileSystem.getXAttrs(path) : fileSystem.getXAttrs(path)
    );
  }

  BlockLocation[] getFileBlockLocations(FileStatus status, long start, long length) throws IOException {
    return runUnhooked(() ->
      fileSystem == null
        ? abstractFileSystem.getFileBlockLocations(status.getPath(), start, length)
        : fileSystem.getFileBlockLocations(status, start, length)
    );
  }
}
