package inputformat.sandbox;

import inputformat.instrument.HookDispatcher;
import inputformat.instrument.InterceptedCall;
import java.io.File;
import java.io.FileNotFoundException;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.EnumSet;
import java.util.Set;
import java.util.zip.ZipFile;

/**
 * Replaces the file name that the JDK is about to pass to native code: in the file streams, RandomAccessFile,
 * System.load, and the ZipFile of Java 8.
 */
final class FileNameHandler implements HookDispatcher.HookHandler {

  /** The mode bits of RandomAccessFile.open. */
  private static final int READ_WRITE_MODE = 2;
  private static final int DELETE_ON_CLOSE_MODE = 16;

  @Override
  public Object handleCall(InterceptedCall call) throws IOException {
    SandboxLayer layer = Sandbox.getLayer();
    Set<StandardOpenOption> options = getOpenOptions(call);
    if (options == null && layer.isEmpty()) return HookDispatcher.PROCEED;
    boolean isLibrary = call.methodName.equals("load0");
    Object argument = call.arguments[isLibrary ? 1 : 0];
    File file = argument instanceof File ? (File) argument : new File((String) argument);
    synchronized (layer) {
      try {
        LocalFiles files = new LocalFiles(layer);
        Path location =
          options == null ? resolveReadPath(files, file) : resolveWritePath(files, file, options);
        if (location == null) return HookDispatcher.PROCEED;
        return argument instanceof File ? location.toFile() : location.toString();
      } catch (IOException error) {
        if (isLibrary) throw new UnsatisfiedLinkError("Can't load library: " + file);
        FileNotFoundException notFound = new FileNotFoundException(
          file + " (" + FileHandler.getErrorReason(error) + ")"
        );
        if (error instanceof DeniedException) notFound.initCause(error);
        throw notFound;
      }
    }
  }

  /** Returns null for a call that only reads. */
  private static Set<StandardOpenOption> getOpenOptions(InterceptedCall call) {
    if (call.target instanceof FileOutputStream) return EnumSet.of(
      StandardOpenOption.CREATE,
      (Boolean) call.arguments[1] ? StandardOpenOption.APPEND : StandardOpenOption.TRUNCATE_EXISTING
    );
    boolean isRandomAccess = call.target instanceof RandomAccessFile;
    if (!isRandomAccess && !call.methodName.equals("<init>")) return null;
    int mode = (Integer) call.arguments[1];
    if ((mode & (isRandomAccess ? DELETE_ON_CLOSE_MODE : ZipFile.OPEN_DELETE)) != 0) return EnumSet.of(
      StandardOpenOption.DELETE_ON_CLOSE
    );
    return isRandomAccess && (mode & READ_WRITE_MODE) != 0 ? EnumSet.of(StandardOpenOption.CREATE) : null;
  }

  /** Returns the real path to read, or null if `file` is not redirected. */
  private static Path resolveReadPath(LocalFiles files, File file) throws IOException {
    ResolvedPath resolvedPath;
    try {
      resolvedPath = files.resolvePath(file.toPath(), true);
    } catch (InvalidPathException ignored) {
      return null;
    }
    if (!resolvedPath.isRedirected) return null;
    if (resolvedPath.requireExistingFile().isDirectory()) throw resolvedPath.createIsDirectoryError();
    if (!Files.isReadable(resolvedPath.getLocation())) throw new AccessDeniedException(file.getPath());
    return resolvedPath.getContentPath();
  }

  private static Path resolveWritePath(LocalFiles files, File file, Set<StandardOpenOption> options)
    throws IOException {
    Path path = FileHandler.toModifiablePath(file);
    if (!options.contains(StandardOpenOption.DELETE_ON_CLOSE)) return files.openForWrite(
      path,
      options,
      blob -> {
        if (blob.startsWith(Sandbox.blobStore.directory) && !Files.exists(blob)) Files.createFile(blob);
        return blob;
      }
    );
    // Native code deletes the file that it opens, so pass it a copy that is not in the layer.
    ResolvedPath source = files.resolvePath(path, true).requireExistingFile();
    Path copy = Files.copy(
      source.getContentPath(),
      files.layer.allocateBlob(source.entry, source.attributes.size())
    );
    files.delete(path);
    return copy;
  }
}
