package inputformat.bridge.mapper;

import inputformat.bridge.job.JobInput;
import inputformat.bridge.process.Watchdog;
import inputformat.bridge.protocol.BridgeRequest;
import inputformat.bridge.protocol.FailureException;
import inputformat.sandbox.Sandbox;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FileUtil;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.JobConf;

/**
 * Localizes a job's distributed cache files in the working directory that runtimes/jvm/task-directory.ts
 * creates. The files are written outside the sandbox, so that every task and native code can read them.
 */
final class CacheFileLocalizer {

  private static final String[] CACHE_KINDS = { "files", "archives" };

  /**
   * `task` is the working directory, and `project` is the base of relative paths. Null if the job has no
   * cache files.
   */
  private final BridgeRequest.TaskDirectories directories;
  /** The cache properties, computed for the first task of a plan. */
  private Map<String, String> cacheProperties;

  CacheFileLocalizer(BridgeRequest.TaskDirectories directories) {
    this.directories = directories;
  }

  void localizeFiles(JobConf conf) throws FailureException {
    if (directories == null) return;
    if (cacheProperties == null) cacheProperties = fetchCacheFiles(conf);
    cacheProperties.forEach((key, value) -> conf.set(key, value));
  }

  private Map<String, String> fetchCacheFiles(JobConf conf) throws FailureException {
    linkSandboxedFiles();
    Map<String, String> properties = new LinkedHashMap<>();
    for (String kind : CACHE_KINDS) {
      List<String> uris = new ArrayList<>(conf.getTrimmedStringCollection("mapreduce.job.cache." + kind));
      // The URIs of the -files and -archives options, which submission would add to the cache.
      uris.addAll(conf.getTrimmedStringCollection("tmp" + kind));
      if (uris.isEmpty()) continue;
      List<String> localPaths = new ArrayList<>();
      for (String uri : uris) {
        try {
          localPaths.add(fetchCacheFile(new URI(uri), kind.equals("archives"), conf));
        } catch (Exception error) {
          throw new FailureException("cache-file", uri + ": " + error);
        }
      }
      properties.put("mapreduce.job.cache." + kind, String.join(",", uris));
      properties.put("mapreduce.job.cache.local." + kind, String.join(",", localPaths));
    }
    return properties;
  }

  /**
   * Adds links for the files that the driver created in `directories.project` inside the sandbox, which
   * runtimes/jvm/task-directory.ts cannot list.
   */
  private void linkSandboxedFiles() {
    File projectDirectory = new File(directories.project);
    String[] names = Sandbox.isChanged(projectDirectory) ? projectDirectory.list() : null;
    if (names != null) for (String name : names)
      tryCreateLink(new File(directories.task, name), new File(projectDirectory, name));
  }

  private String fetchCacheFile(URI uri, boolean isArchive, JobConf conf) throws IOException {
    Path cachePath = new Path(uri.getScheme(), uri.getAuthority(), uri.getPath());
    FileSystem fileSystem = cachePath.getFileSystem(conf);
    boolean isLocal = fileSystem.getUri().getScheme().equals("file");
    Path source = isLocal ? new Path(JobInput.toPath(directories.project), cachePath) : cachePath;
    FileStatus status = fileSystem.getFileStatus(source);
    String linkName = uri.getFragment() == null ? source.getName() : uri.getFragment();
    if (linkName.matches("\\.{0,2}|.*[/\\\\:].*")) throw new IOException(
      "\"" + linkName + "\" is not a valid link name for a cache file"
    );
    File target = new File(directories.task, linkName);
    deleteFileTree(target);
    if (isArchive) extractArchive(fileSystem, status, target);
    else if (!isLocal || !tryCreateLink(target, new File(JobInput.formatPath(source)))) copyFileTree(
      fileSystem,
      status,
      target
    );
    return JobInput.toPath(target.getPath().replace(File.separatorChar, '/')).toString();
  }

  /** Deletes `target` without following symbolic links, which point to the user's files. */
  private static void deleteFileTree(File target) throws IOException {
    Sandbox.runUnsandboxed(() -> {
      if (Files.isSymbolicLink(target.toPath()) || !target.isDirectory()) return Files.deleteIfExists(
        target.toPath()
      );
      try (Stream<java.nio.file.Path> paths = Files.walk(target.toPath())) {
        paths.sorted(Comparator.reverseOrder()).forEach(path -> path.toFile().delete());
      }
      return true;
    });
  }

  /**
   * Creates a symbolic link at `target` to `source`. Returns false on failure; most Windows users lack the
   * privilege.
   */
  private static boolean tryCreateLink(File target, File source) {
    try {
      Sandbox.runUnsandboxed(() -> Files.createSymbolicLink(target.toPath(), source.toPath()));
      return true;
    } catch (IOException | UnsupportedOperationException ignored) {
      return false;
    }
  }

  private static void copyFileTree(FileSystem fileSystem, FileStatus source, File target) throws IOException {
    Watchdog.recordHeartbeat();
    if (source.isDirectory()) {
      Sandbox.runUnsandboxed(() -> Files.createDirectory(target.toPath()));
      for (FileStatus entry : fileSystem.listStatus(source.getPath()))
        copyFileTree(fileSystem, entry, new File(target, entry.getPath().getName()));
      return;
    }
    try (InputStream stream = fileSystem.open(source.getPath())) {
      Sandbox.runUnsandboxed(() -> Files.copy(stream, target.toPath()));
    }
  }

  private static void extractArchive(FileSystem fileSystem, FileStatus source, File target)
    throws IOException {
    String name = source.getPath().getName().toLowerCase(Locale.ROOT);
    boolean isZip = name.matches(".*\\.(zip|jar)");
    if (!isZip && !name.matches(".*\\.(tar|tgz|tar\\.gz)")) {
      copyFileTree(fileSystem, source, target);
      return;
    }
    File archiveFile = new File(target.getParentFile(), ".packed-" + name);
    deleteFileTree(archiveFile);
    copyFileTree(fileSystem, source, archiveFile);
    Sandbox.runUnsandboxed(() -> {
      if (isZip) FileUtil.unZip(archiveFile, target);
      else FileUtil.unTar(archiveFile, target);
      return null;
    });
    deleteFileTree(archiveFile);
  }
}
