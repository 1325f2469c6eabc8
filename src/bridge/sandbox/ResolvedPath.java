package inputformat.sandbox;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.nio.file.NotLinkException;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayDeque;
import java.util.Deque;

/** A local path, resolved through a layer and its symbolic links as the operating system would resolve it. */
final class ResolvedPath {

  /** The limit of Linux on the symbolic links followed in one path resolution. */
  private static final int MAX_SYMBOLIC_LINKS = 40;

  final Path requestedPath;
  /** The last entry that was resolved, which is the entry of `requestedPath`, unless `error` is set. */
  LayerEntry entry;
  /** Null if the file does not exist. */
  BasicFileAttributes attributes;
  /** The error from resolving the parent directory, or null. */
  IOException error;
  /**
   * Whether the resolution traversed a changed path, so that `requestedPath` refers to a different file on
   * disk.
   */
  boolean isRedirected;
  /** Whether the last path segment is "." or "..", through which a directory cannot be deleted or renamed. */
  boolean endsWithDot;
  boolean hasLinkLoop;
  private boolean isBelowRegularFile;

  private ResolvedPath(Path requestedPath) {
    this.requestedPath = requestedPath;
  }

  static ResolvedPath resolve(SandboxLayer layer, Path path, boolean followsLastLink) {
    ResolvedPath resolvedPath = new ResolvedPath(path);
    try {
      resolvedPath.resolveSegments(layer, followsLastLink);
    } catch (IOException error) {
      resolvedPath.attributes = null;
      resolvedPath.error = resolvedPath.translateException(error);
    }
    return resolvedPath;
  }

  private void resolveSegments(SandboxLayer layer, boolean followsLastLink) throws IOException {
    Deque<String> names = new ArrayDeque<>();
    // Windows removes ".." before it follows any link.
    enterPath(
      layer,
      Sandbox.IS_WINDOWS ? requestedPath.toAbsolutePath().normalize() : requestedPath.toAbsolutePath(),
      names
    );
    int linkCount = 0;
    while (!names.isEmpty()) {
      requireSearchableDirectory();
      String name = names.removeFirst();
      endsWithDot = name.equals(".") || name.equals("..");
      if (name.equals("..") && entry.parent != null) enterEntry(entry.parent);
      if (endsWithDot || name.isEmpty()) continue;
      enterEntry(layer.getChild(entry, name));
      if (!isSymbolicLink() || (names.isEmpty() && !followsLastLink)) continue;
      hasLinkLoop = ++linkCount > MAX_SYMBOLIC_LINKS;
      if (hasLinkLoop) throw createError("Too many levels of symbolic links");
      Path target = Files.readSymbolicLink(getLocation());
      enterEntry(entry.parent);
      enterPath(layer, target, names);
    }
  }

  /**
   * Prepends the segments of `path` to the remaining `names`, and moves to the root of `path` if it has one.
   */
  private void enterPath(SandboxLayer layer, Path path, Deque<String> names) throws IOException {
    if (path.getRoot() != null) enterEntry(layer.getRoot(path.toAbsolutePath().getRoot().toString()));
    for (int index = path.getNameCount() - 1; index >= 0; index--) names.addFirst(
      path.getName(index).toString()
    );
  }

  private void enterEntry(LayerEntry nextEntry) throws IOException {
    entry = nextEntry;
    isRedirected |= nextEntry.isRedirected;
    attributes = null;
    if (nextEntry.location == null) return;
    try {
      attributes = Files.readAttributes(getLocation(), BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS);
      // Junctions and cloud files are reparse points, which Windows follows automatically.
      if (Sandbox.IS_WINDOWS && attributes.isOther()) attributes = Files.readAttributes(
        getLocation(),
        BasicFileAttributes.class
      );
    } catch (NoSuchFileException ignored) {
      attributes = null;
    }
  }

  private void requireSearchableDirectory() throws IOException {
    isBelowRegularFile = exists() && !isDirectory();
    if (!exists() || (isBelowRegularFile && Sandbox.IS_WINDOWS)) throw new NoSuchFileException(
      requestedPath.toString()
    );
    if (isBelowRegularFile) throw createError("Not a directory");
    if (
      !Sandbox.IS_WINDOWS && entry.isRedirected && !Files.isExecutable(getLocation())
    ) throw new AccessDeniedException(requestedPath.toString());
  }

  boolean exists() {
    return attributes != null;
  }

  boolean isDirectory() {
    return exists() && attributes.isDirectory();
  }

  boolean isSymbolicLink() {
    return exists() && attributes.isSymbolicLink();
  }

  /** Returns whether the layer may differ from the real file system at or below this path. */
  boolean isChanged() {
    return isRedirected || (error == null && entry.node != null);
  }

  /** Throws unless the directory that would contain this path exists. */
  ResolvedPath requireParent() throws IOException {
    if (error != null) throw error;
    return this;
  }

  ResolvedPath requireExistingFile() throws IOException {
    if (!requireParent().exists()) throw new NoSuchFileException(requestedPath.toString());
    return this;
  }

  /**
   * Throws the same exception as Files.readAttributes, which for a path below a regular file depends on the
   * JDK version.
   */
  ResolvedPath requireAttributes() throws IOException {
    try {
      if (isBelowRegularFile) Files.readAttributes(getAttributePath(), BasicFileAttributes.class);
    } catch (IOException cause) {
      throw translateException(cause);
    }
    return requireExistingFile();
  }

  /** Returns the real file or the blob of an existing entry. */
  Path getLocation() {
    return Paths.get(entry.location);
  }

  /**
   * Returns a real path for which the JDK reports this path's attributes, or throws the expected exception.
   */
  Path getAttributePath() {
    if (!isRedirected) return requestedPath;
    if (isBelowRegularFile) return getLocation().resolve("absent");
    return exists() ? getLocation() : Sandbox.blobStore.directory.resolve("absent");
  }

  /** Returns a real path from which the JDK reads this path's bytes, or throws the expected exception. */
  Path getContentPath() {
    return hasSeparateContent() ? Paths.get(entry.node.contentLocation) : getAttributePath();
  }

  /** Whether only the file's attributes have been copied to a blob. */
  boolean hasSeparateContent() {
    return exists() && entry.node != null && entry.node.contentLocation != null;
  }

  FileSystemException createError(String reason) {
    return new FileSystemException(requestedPath.toString(), null, reason);
  }

  /** Returns the error for opening a directory as a file. */
  FileSystemException createIsDirectoryError() {
    return Sandbox.IS_WINDOWS
      ? new AccessDeniedException(requestedPath.toString())
      : createError("Is a directory");
  }

  /**
   * Converts `cause`, an exception from an operation on a blob, to an exception that names `requestedPath`.
   */
  IOException translateException(IOException cause) {
    if (error != null && !isBelowRegularFile) return error;
    if (cause instanceof NoSuchFileException) return new NoSuchFileException(requestedPath.toString());
    if (cause instanceof AccessDeniedException) return new AccessDeniedException(requestedPath.toString());
    if (cause instanceof NotDirectoryException) return new NotDirectoryException(requestedPath.toString());
    if (cause instanceof NotLinkException) return new NotLinkException(requestedPath.toString());
    return cause.getClass() == FileSystemException.class
      ? createError(((FileSystemException) cause).getReason())
      : cause;
  }
}
