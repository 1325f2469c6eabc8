package inputformat.sandbox;

import inputformat.instrument.HookDispatcher;
import inputformat.instrument.InterceptedCall;
import java.io.IOException;
import java.net.URI;
import java.nio.file.AccessDeniedException;
import java.nio.file.AccessMode;
import java.nio.file.CopyOption;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.FileAttributeView;
import java.nio.file.spi.FileSystemProvider;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.ExecutorService;

/** Handles the methods of the default FileSystemProvider, which implement Files and the file channels. */
@SuppressWarnings("unchecked")
final class NioHandler implements HookDispatcher.HookHandler {

  @Override
  public Object handleCall(InterceptedCall call) throws IOException {
    SandboxLayer layer = Sandbox.getLayer();
    Object[] arguments = call.arguments;
    if (call.target instanceof Path) return layer.isEmpty()
      ? HookDispatcher.PROCEED
      : convertPath(layer, call);
    Path path = (Path) arguments[0];
    // The JDK rejects another provider's path.
    if (path.getFileSystem().provider() != call.target) return HookDispatcher.PROCEED;
    switch (call.methodName) {
      case "newByteChannel":
      case "newFileChannel":
      case "newAsynchronousFileChannel":
        return openChannel(layer, call);
      case "newDirectoryStream":
        return SandboxDirectoryStream.openDirectory(layer, path, (DirectoryStream.Filter<Path>) arguments[1]);
      case "getFileAttributeView":
        return AttributeViews.createView(
          path,
          (Class<FileAttributeView>) arguments[1],
          (LinkOption[]) arguments[2]
        );
      case "createDirectory":
      case "createSymbolicLink":
      case "createLink":
      case "delete":
      case "deleteIfExists":
      case "copy":
      case "move":
      case "setAttribute":
        synchronized (layer) {
          return modifyFile(new LocalFiles(layer), call);
        }
      default:
        // Unchanged paths are also read here, so that the JDK's internal request for an attribute view does
        // not receive a proxy.
        return layer.isEmpty() ? readMetadata(call, path, false) : readRedirectedMetadata(layer, call);
    }
  }

  /** Whether no option array among `arguments` has NOFOLLOW_LINKS. */
  static boolean followsLinks(Object... arguments) {
    for (Object argument : arguments)
      if (argument instanceof LinkOption[] && ((LinkOption[]) argument).length > 0) return false;
    return true;
  }

  /** Handles Path.toRealPath and Path.toUri, which query the operating system. */
  private static Object convertPath(SandboxLayer layer, InterceptedCall call) throws IOException {
    Path path = (Path) call.target;
    boolean followsLinks = followsLinks(call.arguments);
    ResolvedPath resolvedPath = ResolvedPath.resolve(layer, path, followsLinks);
    if (!resolvedPath.isRedirected) return HookDispatcher.PROCEED;
    if (call.methodName.equals("toUri")) return URI.create(
      path.toUri().toString().replaceFirst("/$", "") + (resolvedPath.isDirectory() ? "/" : "")
    );
    try {
      // Throws the exception that the JDK would throw for this path.
      if (!resolvedPath.exists()) resolvedPath.getAttributePath().toRealPath();
    } catch (IOException error) {
      throw resolvedPath.translateException(error);
    }
    return followsLinks
      ? path.getFileSystem().getPath(resolvedPath.entry.path)
      : path.toAbsolutePath().normalize();
  }

  private static Object openChannel(SandboxLayer layer, InterceptedCall call) throws IOException {
    Path path = (Path) call.arguments[0];
    Set<OpenOption> options = new HashSet<>((Set<OpenOption>) call.arguments[1]);
    boolean isWrite =
      options.contains(StandardOpenOption.WRITE) || options.contains(StandardOpenOption.APPEND);
    boolean isDeleteOnClose = options.remove(StandardOpenOption.DELETE_ON_CLOSE);
    if (!isWrite && !isDeleteOnClose && layer.isEmpty()) return HookDispatcher.PROCEED;
    // Matches the JDK on Unix, which does not follow links and deletes the file immediately after opening it.
    if (isDeleteOnClose) options.add(LinkOption.NOFOLLOW_LINKS);
    synchronized (layer) {
      LocalFiles files = new LocalFiles(layer);
      Object channel;
      if (isWrite) {
        channel = files.openForWrite(path, options, blob -> openRealChannel(call, blob, options));
      } else {
        ResolvedPath file = files.resolvePath(path, !options.contains(LinkOption.NOFOLLOW_LINKS));
        if (!file.isRedirected && !isDeleteOnClose) return HookDispatcher.PROCEED;
        if (
          !file.requireExistingFile().isSymbolicLink() && !Files.isReadable(file.getLocation())
        ) throw new AccessDeniedException(path.toString());
        if (Sandbox.IS_WINDOWS && file.isDirectory()) throw file.createIsDirectoryError();
        channel = openRealChannel(call, file.getContentPath(), options);
      }
      if (isDeleteOnClose) deleteOpenFile(files, path);
      return channel;
    }
  }

  private static void deleteOpenFile(LocalFiles files, Path path) {
    try {
      if (!files.resolvePath(path, false).isDirectory()) files.delete(path);
    } catch (IOException ignored) {
      // DELETE_ON_CLOSE is best-effort in the JDK too.
    }
  }

  private static Object openRealChannel(InterceptedCall call, Path path, Set<OpenOption> options)
    throws IOException {
    FileSystemProvider provider = (FileSystemProvider) call.target;
    FileAttribute<?>[] attributes = (FileAttribute<?>[]) call.arguments[call.arguments.length - 1];
    return call.methodName.equals("newAsynchronousFileChannel")
      ? provider.newAsynchronousFileChannel(path, options, (ExecutorService) call.arguments[2], attributes)
      : provider.newFileChannel(path, options, attributes);
  }

  private static Object modifyFile(LocalFiles files, InterceptedCall call) throws IOException {
    Object[] arguments = call.arguments;
    Path path = (Path) arguments[0];
    switch (call.methodName) {
      case "createDirectory":
        files.createDirectory(path, (FileAttribute<?>[]) arguments[1]);
        return null;
      case "createSymbolicLink":
        files.createSymbolicLink(path, (Path) arguments[1], (FileAttribute<?>[]) arguments[2]);
        return null;
      case "createLink":
        files.createHardLink(path, (Path) arguments[1]);
        return null;
      case "copy":
        files.copy(path, (Path) arguments[1], Arrays.asList((CopyOption[]) arguments[2]));
        return null;
      case "move":
        files.move(path, (Path) arguments[1], Arrays.asList((CopyOption[]) arguments[2]));
        return null;
      case "setAttribute":
        return files.changeAttributes(path, followsLinks(arguments), "setAttribute", blob ->
          Files.setAttribute(blob, (String) arguments[1], arguments[2], (LinkOption[]) arguments[3])
        );
      default:
        return deleteFile(files, path, call.methodName.equals("delete"));
    }
  }

  private static boolean deleteFile(LocalFiles files, Path path, boolean mustExist) throws IOException {
    try {
      files.delete(path);
      return true;
    } catch (NoSuchFileException error) {
      if (mustExist) throw error;
      return false;
    }
  }

  private static Object readRedirectedMetadata(SandboxLayer layer, InterceptedCall call) throws IOException {
    Path path = (Path) call.arguments[0];
    if (call.methodName.equals("isSameFile") && path.equals(call.arguments[1])) return true;
    boolean targetsLink = call.methodName.equals("readSymbolicLink") || !followsLinks(call.arguments);
    ResolvedPath file = ResolvedPath.resolve(layer, path, !targetsLink);
    try {
      if (!call.methodName.equals("isSameFile")) return readMetadata(
        call,
        file.getAttributePath(),
        file.isRedirected
      );
      Path otherPath = (Path) call.arguments[1];
      if (otherPath.getFileSystem() != path.getFileSystem()) return false;
      ResolvedPath otherFile = ResolvedPath.resolve(layer, otherPath, true);
      if (!file.isRedirected && !otherFile.isRedirected) return HookDispatcher.PROCEED;
      return Files.isSameFile(
        file.requireExistingFile().getLocation(),
        otherFile.requireExistingFile().getLocation()
      );
    } catch (IOException error) {
      throw file.isRedirected ? file.translateException(error) : error;
    }
  }

  /** Repeats `call` on the real `path`. */
  private static Object readMetadata(InterceptedCall call, Path path, boolean isRedirected)
    throws IOException {
    Object[] arguments = call.arguments;
    if (call.methodName.equals("readAttributes")) return arguments[1] instanceof String
      ? Files.readAttributes(path, (String) arguments[1], (LinkOption[]) arguments[2])
      : Files.readAttributes(path, (Class<BasicFileAttributes>) arguments[1], (LinkOption[]) arguments[2]);
    if (!isRedirected) return HookDispatcher.PROCEED;
    switch (call.methodName) {
      case "readAttributesIfExists":
        LinkOption[] options = (LinkOption[]) arguments[2];
        return Files.exists(path, options)
          ? Files.readAttributes(path, (Class<BasicFileAttributes>) arguments[1], options)
          : null;
      case "checkAccess":
        path
          .getFileSystem()
          .provider()
          .checkAccess(path, (AccessMode[]) arguments[1]);
        return null;
      case "readSymbolicLink":
        return Files.readSymbolicLink(path);
      case "getFileStore":
        return Files.getFileStore(path);
      case "exists":
        return Files.exists(path, LinkOption.NOFOLLOW_LINKS);
      case "isDirectory":
        return Files.isDirectory(path);
      case "isRegularFile":
        return Files.isRegularFile(path);
      case "isReadable":
        return Files.isReadable(path);
      case "isWritable":
        return Files.isWritable(path);
      case "isExecutable":
        return Files.isExecutable(path);
      default:
        // isHidden, which on Unix depends only on the name.
        return Sandbox.IS_WINDOWS ? Files.isHidden(path) : HookDispatcher.PROCEED;
    }
  }
}
