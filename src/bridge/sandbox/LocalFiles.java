package inputformat.sandbox;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.CopyOption;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NotDirectoryException;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileAttribute;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;

/**
 * POSIX file operations on a layer. Callers hold the layer's lock, and run with the hooks disabled. These
 * methods modify only blobs, never real files.
 */
final class LocalFiles {

  private static final List<String> ALLOWED_DEVICES = Arrays.asList("/dev/null", "/dev/zero", "/dev/tty");

  final SandboxLayer layer;

  interface BlobAction<T> {
    T apply(Path blob) throws IOException;
  }

  LocalFiles(SandboxLayer layer) {
    this.layer = layer;
  }

  ResolvedPath resolvePath(Path path, boolean followsLastLink) {
    return ResolvedPath.resolve(layer, path, followsLastLink);
  }

  List<String> listNames(ResolvedPath directory) throws IOException {
    if (!directory.exists() || !directory.isDirectory() || !Files.isReadable(directory.getLocation())) {
      try {
        // Throws the exception that the JDK would throw for this path.
        Files.newDirectoryStream(directory.getAttributePath()).close();
      } catch (IOException error) {
        throw directory.translateException(error);
      }
      throw new NotDirectoryException(directory.requestedPath.toString());
    }
    List<String> lowerNames = new ArrayList<>();
    if (directory.entry.lowerDirectory != null) {
      try (
        DirectoryStream<Path> stream = Files.newDirectoryStream(Paths.get(directory.entry.lowerDirectory))
      ) {
        for (Path child : stream) lowerNames.add(child.getFileName().toString());
      }
    }
    return layer.mergeNames(directory.entry, lowerNames);
  }

  /** Calls `openBlob` with the blob to write, which does not exist yet if the file is new. */
  <T> T openForWrite(Path path, Set<? extends OpenOption> options, BlobAction<T> openBlob)
    throws IOException {
    boolean mustBeNew = options.contains(StandardOpenOption.CREATE_NEW);
    if (
      Sandbox.IS_WINDOWS && "NUL".equalsIgnoreCase(String.valueOf(path.getFileName()))
    ) return openBlob.apply(path);
    ResolvedPath file = resolvePath(
      path,
      !mustBeNew && !options.contains(LinkOption.NOFOLLOW_LINKS)
    ).requireParent();
    if (mustBeNew || (!file.exists() && options.contains(StandardOpenOption.CREATE))) return createEntry(
      file,
      "create",
      openBlob
    );
    if (file.requireExistingFile().isDirectory()) throw file.createIsDirectoryError();
    if (file.isSymbolicLink()) throw new IOException(
      "Too many levels of symbolic links (NOFOLLOW_LINKS specified)"
    );
    if (file.attributes.isOther()) {
      if (ALLOWED_DEVICES.contains(file.entry.location)) return openBlob.apply(file.getLocation());
      throw DeniedException.denyOperation("write", file.entry.path);
    }
    if (!Files.isWritable(file.getLocation())) throw new AccessDeniedException(path.toString());
    boolean isAppend = options.contains(StandardOpenOption.APPEND);
    boolean isTruncation = !isAppend && options.contains(StandardOpenOption.TRUNCATE_EXISTING);
    T result = openBlob.apply(CopyUp.copyContent(layer, file, !isTruncation));
    String operation = isAppend ? "append" : "write";
    OperationLog.recordRedirectedOperation(isTruncation ? "overwrite" : operation, file.entry.path);
    return result;
  }

  /** Calls `modifyBlob` with the blob that stores the attributes of `path`. */
  <T> T changeAttributes(Path path, boolean followsLastLink, String operation, BlobAction<T> modifyBlob)
    throws IOException {
    ResolvedPath file = resolvePath(path, followsLastLink).requireExistingFile();
    if (file.attributes.isOther()) throw DeniedException.denyOperation(operation, file.entry.path);
    try {
      T result = modifyBlob.apply(CopyUp.copyAttributes(layer, file));
      OperationLog.recordRedirectedOperation(operation, file.entry.path);
      return result;
    } catch (IOException error) {
      throw file.translateException(error);
    }
  }

  void createDirectory(Path path, FileAttribute<?>... attributes) throws IOException {
    createEntry(resolvePath(path, false), "mkdir", blob -> Files.createDirectory(blob, attributes));
  }

  void createSymbolicLink(Path link, Path target, FileAttribute<?>... attributes) throws IOException {
    createEntry(resolvePath(link, false), "symlink", blob ->
      Files.createSymbolicLink(blob, target, attributes)
    );
  }

  /** Links two blobs. A hard link to the real file would allow later writes to modify that file. */
  void createHardLink(Path link, Path existingPath) throws IOException {
    ResolvedPath source = resolvePath(existingPath, false).requireExistingFile();
    createEntry(resolvePath(link, false), "link", blob -> {
      if (source.isDirectory() || source.attributes.isOther()) throw source.createError(
        "Operation not permitted"
      );
      // Some systems link to the target of a symbolic link, which may be a real file.
      if (source.isSymbolicLink()) return Files.copy(source.getLocation(), blob, LinkOption.NOFOLLOW_LINKS);
      return Files.createLink(blob, CopyUp.copyContent(layer, source, true));
    });
  }

  private <T> T createEntry(ResolvedPath file, String operation, BlobAction<T> createBlob)
    throws IOException {
    if (file.requireParent().exists()) throw new FileAlreadyExistsException(file.requestedPath.toString());
    T result = putBlob(file, 0, createBlob);
    OperationLog.recordRedirectedOperation(operation, file.entry.path);
    return result;
  }

  private <T> T putBlob(ResolvedPath file, long byteCount, BlobAction<T> createBlob) throws IOException {
    requireWritableParent(file);
    Path blob = layer.allocateBlob(file.entry, byteCount);
    T result = createBlob.apply(blob);
    layer.putNode(file.entry, new LayerNode(blob.toString(), null));
    return result;
  }

  /**
   * Skips the permission check on Windows, where a directory's read-only flag does not restrict its entries.
   */
  private static void requireWritableParent(ResolvedPath file) throws IOException {
    LayerEntry parent = file.entry.parent;
    if (parent == null) throw file.createError("Device or resource busy");
    if (!Sandbox.IS_WINDOWS && !Files.isWritable(Paths.get(parent.location))) throw new AccessDeniedException(
      file.requestedPath.toString()
    );
  }

  void delete(Path path) throws IOException {
    ResolvedPath file = resolvePath(path, false).requireExistingFile();
    requireRemovable(file);
    removeEntry(file.entry);
    layer.releaseBlob(file.entry);
    OperationLog.recordRedirectedOperation("delete", file.entry.path);
  }

  private void requireRemovable(ResolvedPath file) throws IOException {
    if (file.endsWithDot && file.requestedPath.endsWith(".")) throw file.createError("Invalid argument");
    requireWritableParent(file);
    if (
      file.endsWithDot || (file.isDirectory() && !isEmptyDirectory(file.entry))
    ) throw new DirectoryNotEmptyException(file.requestedPath.toString());
  }

  /** Stops at the first visible entry, since File.delete is often called on a large directory. */
  private boolean isEmptyDirectory(LayerEntry directory) throws IOException {
    if (!layer.mergeNames(directory, new ArrayList<>()).isEmpty()) return false;
    if (directory.lowerDirectory == null) return true;
    try (DirectoryStream<Path> stream = Files.newDirectoryStream(Paths.get(directory.lowerDirectory))) {
      for (Path child : stream)
        if (layer.getChild(directory, child.getFileName().toString()).location != null) return false;
    }
    return true;
  }

  /**
   * Adds a whiteout only if a real file exists at the path, so that temporary files do not accumulate in the
   * tree.
   */
  private void removeEntry(LayerEntry entry) {
    String lowerLocation = entry.getLowerLocation();
    if (
      lowerLocation != null && Files.exists(Paths.get(lowerLocation), LinkOption.NOFOLLOW_LINKS)
    ) layer.markDeleted(entry);
    else layer.putNode(entry, null);
  }

  /** Implements rename(2), which replaces a file with a file, or an empty directory with a directory. */
  void rename(Path sourcePath, Path targetPath) throws IOException {
    ResolvedPath source = resolvePath(sourcePath, false).requireParent();
    ResolvedPath target = resolvePath(targetPath, false).requireParent();
    if (source.endsWithDot || target.endsWithDot) throw source.createError("Device or resource busy");
    if (isSameFile(source.requireExistingFile(), target)) return;
    if (target.entry.isWithin(source.entry)) throw source.createError("Invalid argument");
    if (target.exists() && source.isDirectory() != target.isDirectory()) throw target.createError(
      target.isDirectory() ? "Is a directory" : "Not a directory"
    );
    if (target.isDirectory() && !isEmptyDirectory(target.entry)) throw target.createError(
      "Directory not empty"
    );
    requireWritableParent(source);
    requireWritableParent(target);
    LayerNode movedNode = source.entry.toNode();
    removeEntry(source.entry);
    layer.putNode(target.entry, movedNode);
    layer.releaseBlob(target.entry);
    OperationLog.recordRedirectedOperation("rename", source.entry.path, target.entry.path);
  }

  /** Implements Files.move. */
  void move(Path sourcePath, Path targetPath, List<CopyOption> options) throws IOException {
    boolean isAtomic = options.contains(StandardCopyOption.ATOMIC_MOVE);
    if (isAtomic || deleteExistingTarget(resolvePath(sourcePath, false), targetPath, options)) rename(
      sourcePath,
      targetPath
    );
  }

  /** Implements Files.copy. */
  void copy(Path sourcePath, Path targetPath, List<CopyOption> options) throws IOException {
    boolean followsLastLink = !options.contains(LinkOption.NOFOLLOW_LINKS);
    ResolvedPath source = resolvePath(sourcePath, followsLastLink);
    if (!deleteExistingTarget(source, targetPath, options)) return;
    // The JDK opens the source file after deleting the target, and the source path may have resolved through
    // the target.
    if (!source.isDirectory()) resolvePath(sourcePath, followsLastLink).requireExistingFile();
    ResolvedPath target = resolvePath(targetPath, false).requireParent();
    // Files.copy reads the bytes and the permissions from the same file, so both must be in one blob.
    Path location = source.hasSeparateContent()
      ? CopyUp.copyContent(layer, source, true)
      : source.getLocation();
    long byteCount = source.isDirectory() ? 0 : source.attributes.size();
    putBlob(target, byteCount, blob -> Files.copy(location, blob, options.toArray(new CopyOption[0])));
    OperationLog.recordRedirectedOperation("copy", source.entry.path, target.entry.path);
  }

  /**
   * Deletes the target of a copy or move if `options` allow replacing it. Returns false if the target is the
   * source file.
   */
  private boolean deleteExistingTarget(ResolvedPath source, Path targetPath, List<CopyOption> options)
    throws IOException {
    ResolvedPath target = resolvePath(targetPath, false);
    if (isSameFile(source.requireAttributes(), target)) return false;
    if (!target.exists()) return true;
    if (!options.contains(StandardCopyOption.REPLACE_EXISTING)) throw new FileAlreadyExistsException(
      targetPath.toString()
    );
    delete(targetPath);
    return true;
  }

  private static boolean isSameFile(ResolvedPath first, ResolvedPath second) {
    if (!second.exists()) return false;
    Object fileKey = first.attributes.fileKey();
    return fileKey == null
      ? first.getLocation().equals(second.getLocation())
      : fileKey.equals(second.attributes.fileKey());
  }
}
