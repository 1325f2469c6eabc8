package inputformat.sandbox;

import java.io.IOException;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NotDirectoryException;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.SecureDirectoryStream;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.FileAttributeView;
import java.util.Iterator;
import java.util.List;
import java.util.Set;

/**
 * A directory stream in the sandbox. The JDK's SecureDirectoryStream modifies files through a directory
 * descriptor, which bypasses the hooks, so this implementation calls Files instead.
 */
final class SandboxDirectoryStream implements SecureDirectoryStream<Path> {

  private final Path directory;
  private final DirectoryStream<Path> entries;

  private SandboxDirectoryStream(Path directory, DirectoryStream<Path> entries) {
    this.directory = directory;
    this.entries = entries;
  }

  static DirectoryStream<Path> openDirectory(SandboxLayer layer, Path directory, Filter<Path> filter)
    throws IOException {
    DirectoryStream<Path> entries = null;
    if (!layer.isEmpty()) {
      synchronized (layer) {
        LocalFiles files = new LocalFiles(layer);
        ResolvedPath resolvedPath = files.resolvePath(directory, true);
        if (resolvedPath.isChanged()) entries = toStream(directory, files.listNames(resolvedPath), filter);
      }
    }
    if (entries == null) entries = Files.newDirectoryStream(directory, filter);
    return Sandbox.IS_WINDOWS ? entries : new SandboxDirectoryStream(directory, entries);
  }

  /** `filter` is user code, so it runs during iteration, when the hooks are enabled. */
  private static DirectoryStream<Path> toStream(Path directory, List<String> names, Filter<Path> filter) {
    return new DirectoryStream<Path>() {
      @Override
      public Iterator<Path> iterator() {
        return names.stream().map(directory::resolve).filter(this::isAccepted).iterator();
      }

      private boolean isAccepted(Path entry) {
        try {
          return filter.accept(entry);
        } catch (IOException error) {
          throw new DirectoryIteratorException(error);
        }
      }

      @Override
      public void close() {}
    };
  }

  @Override
  public Iterator<Path> iterator() {
    return entries.iterator();
  }

  @Override
  public void close() throws IOException {
    entries.close();
  }

  @Override
  public SecureDirectoryStream<Path> newDirectoryStream(Path path, LinkOption... options) throws IOException {
    Path child = directory.resolve(path);
    if (options.length > 0 && Files.isSymbolicLink(child)) throw new NotDirectoryException(child.toString());
    return (SecureDirectoryStream<Path>) Files.newDirectoryStream(child);
  }

  @Override
  public SeekableByteChannel newByteChannel(
    Path path,
    Set<? extends OpenOption> options,
    FileAttribute<?>... attributes
  ) throws IOException {
    return Files.newByteChannel(directory.resolve(path), options, attributes);
  }

  @Override
  public void deleteFile(Path path) throws IOException {
    Files.delete(directory.resolve(path));
  }

  @Override
  public void deleteDirectory(Path path) throws IOException {
    Files.delete(directory.resolve(path));
  }

  @Override
  public void move(Path source, SecureDirectoryStream<Path> targetDirectory, Path target) throws IOException {
    Path resolvedTarget = ((SandboxDirectoryStream) targetDirectory).directory.resolve(target);
    Files.move(directory.resolve(source), resolvedTarget, StandardCopyOption.ATOMIC_MOVE);
  }

  @Override
  public <V extends FileAttributeView> V getFileAttributeView(Class<V> type) {
    return Files.getFileAttributeView(directory, type);
  }

  @Override
  public <V extends FileAttributeView> V getFileAttributeView(
    Path path,
    Class<V> type,
    LinkOption... options
  ) {
    return Files.getFileAttributeView(directory.resolve(path), type, options);
  }
}
