package inputformat.sandbox;

import inputformat.instrument.HookDispatcher;
import inputformat.instrument.InterceptedCall;
import java.io.File;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Collections;
import java.util.List;

/** Handles the methods of java.io.File. */
final class FileHandler implements HookDispatcher.HookHandler {

  @Override
  public Object handleCall(InterceptedCall call) throws IOException {
    SandboxLayer layer = Sandbox.getLayer();
    boolean isWrite = isModification(call.methodName);
    if (!isWrite && layer.isEmpty()) return HookDispatcher.PROCEED;
    synchronized (layer) {
      LocalFiles files = new LocalFiles(layer);
      if (call.methodName.equals("createTempFile")) return createTempFile(files, call.arguments);
      if (call.methodName.equals("createNewFile")) return createNewFile(files, (File) call.target);
      try {
        return isWrite ? modifyFile(files, call) : handleRead(files, call);
      } catch (InvalidPathException error) {
        return isWrite ? false : HookDispatcher.PROCEED;
      }
    }
  }

  private static boolean isModification(String name) {
    return (
      name.startsWith("create") ||
      name.startsWith("set") ||
      name.equals("delete") ||
      name.equals("mkdir") ||
      name.equals("renameTo")
    );
  }

  /** Returns the operating system's message for `error`, as java.io includes it in its exceptions. */
  static String getErrorReason(IOException error) {
    if (error instanceof NoSuchFileException) return "No such file or directory";
    if (error instanceof AccessDeniedException) return "Permission denied";
    return error instanceof FileSystemException
      ? ((FileSystemException) error).getReason()
      : error.getMessage();
  }

  /** Rejects an empty path, which java.nio.file treats as the working directory but java.io cannot modify. */
  static Path toModifiablePath(File file) throws IOException {
    if (file.getPath().isEmpty()) throw new NoSuchFileException("");
    try {
      return file.toPath();
    } catch (InvalidPathException error) {
      throw new IOException("Invalid file path", error);
    }
  }

  private static Object handleRead(LocalFiles files, InterceptedCall call) throws IOException {
    File requestedFile = (File) call.target;
    if (call.methodName.equals("getCanonicalPath")) return getCanonicalPath(files, requestedFile);
    // An empty path refers to the working directory only since Java 25.
    if (requestedFile.getPath().isEmpty() && !requestedFile.exists()) return HookDispatcher.PROCEED;
    ResolvedPath resolvedPath = files.resolvePath(requestedFile.toPath(), true);
    if (call.methodName.equals("list") || call.methodName.equals("normalizedList")) return listNames(
      files,
      resolvedPath
    );
    if (!resolvedPath.isRedirected) return HookDispatcher.PROCEED;
    File file = resolvedPath.getAttributePath().toFile();
    switch (call.methodName) {
      case "exists":
        return file.exists();
      case "isDirectory":
        return file.isDirectory();
      case "isFile":
        return file.isFile();
      case "isHidden":
        return Sandbox.IS_WINDOWS
          ? file.isHidden()
          : requestedFile.getName().startsWith(".") && file.exists();
      case "canRead":
        return file.canRead();
      case "canWrite":
        return file.canWrite();
      case "canExecute":
        return file.canExecute();
      case "length":
        return file.length();
      case "lastModified":
        return file.lastModified();
      case "getTotalSpace":
        return file.getTotalSpace();
      case "getFreeSpace":
        return file.getFreeSpace();
      default:
        return file.getUsableSpace();
    }
  }

  private static Object listNames(LocalFiles files, ResolvedPath directory) {
    if (!directory.isChanged()) return HookDispatcher.PROCEED;
    try {
      List<String> names = files.listNames(directory);
      return names.toArray(new String[0]);
    } catch (IOException ignored) {
      return null;
    }
  }

  /** Resolves the longest prefix that exists, and normalizes the rest, as the JDK does. */
  private static Object getCanonicalPath(LocalFiles files, File file) throws IOException {
    Path path = file.toPath().toAbsolutePath();
    boolean isRedirected = false;
    for (Path prefix = path; prefix != null; prefix = prefix.getParent()) {
      ResolvedPath resolvedPath = files.resolvePath(prefix, true);
      isRedirected |= resolvedPath.isRedirected;
      if (isRedirected && resolvedPath.hasLinkLoop && prefix != path) throw new IOException(
        getErrorReason(resolvedPath.error)
      );
      if (!resolvedPath.exists()) continue;
      if (!isRedirected) break;
      Path canonicalPath = path.getFileSystem().getPath(resolvedPath.entry.path);
      for (int index = prefix.getNameCount(); index < path.getNameCount(); index++) canonicalPath =
        canonicalPath.resolve(path.getName(index));
      return canonicalPath.normalize().toString();
    }
    return HookDispatcher.PROCEED;
  }

  private static boolean createNewFile(LocalFiles files, File file) throws IOException {
    try {
      files.openForWrite(
        toModifiablePath(file),
        Collections.singleton(StandardOpenOption.CREATE_NEW),
        Files::createFile
      );
      return true;
    } catch (FileAlreadyExistsException ignored) {
      return false;
    } catch (FileSystemException error) {
      throw new IOException(getErrorReason(error));
    }
  }

  /**
   * Creates and deletes a file in the sandbox's directory, so that the JDK validates the prefix and generates
   * the name.
   */
  private static File createTempFile(LocalFiles files, Object[] arguments) throws IOException {
    File directory =
      arguments[2] == null ? new File(System.getProperty("java.io.tmpdir")) : (File) arguments[2];
    while (true) {
      File generatedFile = File.createTempFile(
        (String) arguments[0],
        (String) arguments[1],
        Sandbox.blobStore.directory.toFile()
      );
      Files.delete(generatedFile.toPath());
      File file = new File(directory, generatedFile.getName());
      if (createNewFile(files, file)) return file;
    }
  }

  private static boolean modifyFile(LocalFiles files, InterceptedCall call) {
    try {
      Path path = toModifiablePath((File) call.target);
      if (call.methodName.equals("delete")) files.delete(path);
      else if (call.methodName.equals("mkdir")) files.createDirectory(path);
      else if (call.methodName.equals("renameTo")) renameFile(
        files,
        path,
        toModifiablePath((File) call.arguments[0])
      );
      else return files.changeAttributes(
        path,
        true,
        call.methodName.equals("setLastModified") ? "setTimes" : "setPermission",
        blob -> setAttribute(blob.toFile(), call)
      );
      return true;
    } catch (IOException ignored) {
      return false;
    }
  }

  /** On Windows, renameTo does not replace an existing file. */
  private static void renameFile(LocalFiles files, Path source, Path target) throws IOException {
    if (Sandbox.IS_WINDOWS) files.move(source, target, Collections.emptyList());
    else files.rename(source, target);
  }

  private static boolean setAttribute(File blob, InterceptedCall call) {
    Object[] arguments = call.arguments;
    switch (call.methodName) {
      case "setLastModified":
        return blob.setLastModified((Long) arguments[0]);
      case "setReadOnly":
        return blob.setReadOnly();
      case "setReadable":
        return blob.setReadable((Boolean) arguments[0], (Boolean) arguments[1]);
      case "setWritable":
        return blob.setWritable((Boolean) arguments[0], (Boolean) arguments[1]);
      default:
        return blob.setExecutable((Boolean) arguments[0], (Boolean) arguments[1]);
    }
  }
}
