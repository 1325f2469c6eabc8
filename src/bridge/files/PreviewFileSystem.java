package inputformat.bridge.files;

import inputformat.bridge.job.JobInput;
import inputformat.bridge.protocol.InputFile;
import inputformat.bridge.protocol.ReaderDiagnostic;
import java.io.Closeable;
import java.io.File;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;

/**
 * A local file system that behaves like the built-in engine's file system: listings are sorted by name, files
 * have the job's block size, and reads continue after a checksum mismatch.
 */
public final class PreviewFileSystem extends LocalFileSystem {

  /** Maps a file path to the path of the snapshot that is read instead. */
  public static volatile Map<String, String> snapshots = Collections.emptyMap();
  /** If set, tracks every stream that this thread has opened and not closed. */
  public static final ThreadLocal<Map<Closeable, Path>> OPEN_STREAMS = new ThreadLocal<>();
  /** The diagnostics of the reader that this thread is currently running. */
  public static final ThreadLocal<List<ReaderDiagnostic>> DIAGNOSTICS = ThreadLocal.withInitial(
    ArrayList::new
  );

  /**
   * The configuration key for the maximum bytes per read call, from a selection's `maxReadBytes`. The key is
   * set only for small files.
   */
  public static final String MAX_READ_SIZE_KEY = "inputformat.max.read.bytes";
  private static final int MAX_CACHED_BYTES = 1 << 13;
  /**
   * Small files cached by path. An audit opens a small input tens of thousands of times, so system calls
   * would dominate its run time.
   */
  public static volatile Map<String, CachedFile> cachedFiles = Collections.emptyMap();

  public static final class CachedFile {

    BasicFileAttributes attributes;
    byte[] bytes;
  }

  private static long getConfiguredBlockSize(Configuration conf) {
    return conf.getRaw("fs.local.block.size") == null
      ? conf.getLongBytes("dfs.blocksize", 128L << 20)
      : conf.getLong("fs.local.block.size", 0);
  }

  /**
   * Reads the local `files` that have no checksum file into memory, if the total size is at most
   * MAX_CACHED_BYTES. Returns the value for `cachedFiles`.
   */
  public static Map<String, CachedFile> loadSmallFiles(Collection<InputFile> files, Configuration conf)
    throws IOException {
    Map<String, CachedFile> filesByPath = new HashMap<>();
    if (
      files
        .stream()
        .mapToLong(file -> file.length)
        .sum() > MAX_CACHED_BYTES
    ) return filesByPath;
    for (InputFile file : files) {
      Path path = JobInput.toPath(file.path);
      if (!path.toUri().getScheme().equals("file")) continue;
      LocalFileSystem localFileSystem = FileSystem.getLocal(conf);
      File localFile = localFileSystem.pathToFile(path);
      if (
        !localFile.isFile() ||
        !localFile.canRead() ||
        localFileSystem.pathToFile(localFileSystem.getChecksumFile(path)).exists()
      ) continue;
      CachedFile cachedFile = new CachedFile();
      cachedFile.attributes = Files.readAttributes(localFile.toPath(), BasicFileAttributes.class);
      cachedFile.bytes = Files.readAllBytes(localFile.toPath());
      filesByPath.put(path.toUri().getPath(), cachedFile);
    }
    return filesByPath;
  }

  public PreviewFileSystem() {
    super(new RawPreviewFileSystem());
  }

  /** Does nothing. Hadoop's implementation moves the user's file to a bad_files directory. */
  @Override
  public boolean reportChecksumFailure(
    Path path,
    FSDataInputStream dataStream,
    long dataOffset,
    FSDataInputStream checksumStream,
    long checksumOffset
  ) {
    return false;
  }

  private synchronized FSDataInputStream openStream(Path path, int bufferSize) throws IOException {
    int maxReadBytes = getConf().getInt(MAX_READ_SIZE_KEY, 0);
    CachedFile cachedFile = cachedFiles.get(path.toUri().getPath());
    if (maxReadBytes > 0 || cachedFile != null) {
      byte[] bytes = cachedFile == null ? Files.readAllBytes(pathToFile(path).toPath()) : cachedFile.bytes;
      return new FSDataInputStream(
        new MemoryStream(
          bytes,
          maxReadBytes > 0 ? maxReadBytes : bytes.length,
          ((RawPreviewFileSystem) getRaw()).getReadStatistics()
        )
      );
    }
    // Check for the checksum file first: Hadoop detects a missing one by throwing an exception, which takes
    // longer than reading a small split.
    boolean hasChecksumFile = pathToFile(getChecksumFile(path)).isFile();
    setVerifyChecksum(hasChecksumFile);
    if (!hasChecksumFile) return super.open(path, bufferSize);
    return new FSDataInputStream(
      new ChecksumFallbackStream(
        super.open(path, bufferSize),
        () -> getRaw().open(path, bufferSize),
        offset ->
          DIAGNOSTICS.get().add(
            new ReaderDiagnostic("stale-checksum", JobInput.formatPath(makeQualified(path)), offset)
          )
      )
    );
  }

  @Override
  public FSDataInputStream open(Path path, int bufferSize) throws IOException {
    Map<Closeable, Path> streams = OPEN_STREAMS.get();
    if (streams == null) return openStream(path, bufferSize);
    FSDataInputStream stream = new FSDataInputStream(openStream(path, bufferSize)) {
      @Override
      public void close() throws IOException {
        streams.remove(this);
        super.close();
      }
    };
    streams.put(stream, path);
    return stream;
  }

  private static final class RawPreviewFileSystem extends RawLocalFileSystem {

    Statistics getReadStatistics() {
      return statistics;
    }

    @Override
    public File pathToFile(Path path) {
      String localPath = JobInput.formatPath(makeQualified(path));
      return new File(snapshots.getOrDefault(localPath, localPath));
    }

    /** On Windows, a path's authority is the server of a UNC path. */
    @Override
    protected void checkPath(Path path) {
      if (!Path.WINDOWS || !"file".equals(path.toUri().getScheme())) super.checkPath(path);
    }

    /** Omits the file's owner, for which Hadoop's implementation starts a process for each file. */
    @Override
    public FileStatus getFileStatus(Path path) throws IOException {
      CachedFile cachedFile = cachedFiles.get(path.toUri().getPath());
      BasicFileAttributes attributes;
      try {
        attributes =
          cachedFile == null
            ? Files.readAttributes(pathToFile(path).toPath(), BasicFileAttributes.class)
            : cachedFile.attributes;
      } catch (IOException | InvalidPathException ignored) {
        throw new FileNotFoundException("File " + path + " does not exist");
      }
      return new FileStatus(
        attributes.size(),
        attributes.isDirectory(),
        1,
        getConfiguredBlockSize(getConf()),
        attributes.lastModifiedTime().toMillis(),
        makeQualified(path)
      );
    }

    /** Lists through java.nio, because Hadoop's implementation requires hadoop.dll on Windows. */
    @Override
    public FileStatus[] listStatus(Path directory) throws IOException {
      FileStatus status = getFileStatus(directory);
      if (!status.isDirectory()) return new FileStatus[] { status };
      List<FileStatus> entries = new ArrayList<>();
      try (
        DirectoryStream<java.nio.file.Path> children = Files.newDirectoryStream(
          pathToFile(directory).toPath()
        )
      ) {
        for (java.nio.file.Path child : children) {
          // As in Hadoop, broken symbolic links are omitted.
          if (Files.exists(child)) entries.add(
            getFileStatus(new Path(directory, new Path(null, null, child.getFileName().toString())))
          );
        }
      }
      Collections.sort(entries);
      return entries.toArray(new FileStatus[0]);
    }
  }
}
