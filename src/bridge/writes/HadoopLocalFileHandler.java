package inputformat.bridge.writes;

import inputformat.instrument.HookDispatcher;
import inputformat.instrument.InterceptedCall;
import inputformat.sandbox.Sandbox;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.nio.file.attribute.UserPrincipalLookupService;
import java.util.Iterator;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileUtil;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.fs.permission.ChmodParser;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.util.Shell;

/**
 * Hadoop modifies local files through chmod, chown, ln, tar, winutils and libhadoop, which would bypass the
 * sandbox. This handler performs the same operations through the JDK, where the sandbox redirects them.
 */
final class HadoopLocalFileHandler implements HookDispatcher.HookHandler {

  @Override
  public Object handleCall(InterceptedCall call) throws Throwable {
    if (call.methodName.equals("isNativeCodeLoaded")) return isCalledByNativeIo()
      ? false
      : HookDispatcher.PROCEED;
    if (Sandbox.isCalledByHost()) return HookDispatcher.PROCEED;
    Object firstArgument = call.arguments[0];
    Object secondArgument = call.arguments.length > 1 ? call.arguments[1] : null;
    switch (call.methodName) {
      case "setPermission":
        File file =
          call.target == null
            ? (File) firstArgument
            : ((RawLocalFileSystem) call.target).pathToFile((org.apache.hadoop.fs.Path) firstArgument);
        setPermission(file.getCanonicalFile().toPath(), (FsPermission) secondArgument);
        return null;
      case "chmod":
        return changeMode(
          Paths.get((String) firstArgument),
          (String) secondArgument,
          (Boolean) call.arguments[2]
        );
      case "setOwner":
        setOwner(((File) firstArgument).toPath(), (String) secondArgument, (String) call.arguments[2]);
        return null;
      case "symLink":
        return firstArgument == null || secondArgument == null
          ? HookDispatcher.PROCEED
          : createLink((String) firstArgument, (String) secondArgument);
      case "readLink":
        Path link = firstArgument == null ? null : ((File) firstArgument).toPath();
        return link != null && Files.isSymbolicLink(link) ? Files.readSymbolicLink(link).toString() : "";
      case "unTarUsingTar":
        Class<?> sourceType = firstArgument instanceof File ? File.class : InputStream.class;
        return ReflectiveCalls.invokeMethod(
          ReflectiveCalls.findMethod(FileUtil.class, "unTarUsingJava", sourceType, File.class, boolean.class),
          null,
          call.arguments
        );
      default:
        // Methods such as canRead and setWritable, which java.io.File has under the same names.
        return secondArgument == null
          ? ReflectiveCalls.callGetter(firstArgument, call.methodName)
          : ReflectiveCalls.invokeMethod(
              ReflectiveCalls.findMethod(File.class, call.methodName, boolean.class),
              firstArgument,
              secondArgument
            );
    }
  }

  /** Only Hadoop's native file operations are disabled. Its native codecs remain available. */
  private static boolean isCalledByNativeIo() {
    for (StackTraceElement frame : new Throwable().getStackTrace())
      if (frame.getClassName().startsWith("org.apache.hadoop.io.nativeio.")) return true;
    return false;
  }

  /** Does nothing on Windows, where Hadoop would edit access control lists. */
  private static void setPermission(Path path, FsPermission permission) throws IOException {
    PosixFileAttributeView view = Files.getFileAttributeView(path, PosixFileAttributeView.class);
    if (view == null) return;
    String symbols =
      permission.getUserAction().SYMBOL +
      permission.getGroupAction().SYMBOL +
      permission.getOtherAction().SYMBOL;
    try {
      view.setPermissions(PosixFilePermissions.fromString(symbols));
    } catch (FileSystemException error) {
      throw new Shell.ExitCodeException(1, "chmod: " + error);
    }
  }

  /** Returns the exit status of `chmod [-R] mode root`. */
  private static int changeMode(Path root, String mode, boolean isRecursive) {
    if (Files.getFileAttributeView(root, PosixFileAttributeView.class) == null) return 0;
    try (Stream<Path> paths = isRecursive ? Files.walk(root.toRealPath()) : Stream.of(root.toRealPath())) {
      ChmodParser parser = new ChmodParser(mode);
      for (Iterator<Path> iterator = paths.iterator(); iterator.hasNext(); ) {
        Path path = iterator.next();
        if (Files.isSymbolicLink(path)) continue;
        Set<PosixFilePermission> currentPermissions = Files.getPosixFilePermissions(path);
        FsPermission oldPermission = FsPermission.valueOf(
          "-" + PosixFilePermissions.toString(currentPermissions)
        );
        FileStatus status = new FileStatus(
          0,
          Files.isDirectory(path),
          1,
          0,
          0,
          0,
          oldPermission,
          null,
          null,
          null
        );
        setPermission(path, new FsPermission(parser.applyNewPermission(status)));
      }
      return 0;
    } catch (IOException | IllegalArgumentException ignored) {
      return 1;
    }
  }

  private static void setOwner(Path path, String user, String group) throws IOException {
    if (user == null && group == null) throw new IOException("username == null && groupname == null");
    UserPrincipalLookupService principals = path.getFileSystem().getUserPrincipalLookupService();
    if (user != null) Files.setOwner(path, principals.lookupPrincipalByName(user));
    PosixFileAttributeView view = Files.getFileAttributeView(path, PosixFileAttributeView.class);
    if (group != null && view != null) view.setGroup(principals.lookupPrincipalByGroupName(group));
  }

  /** Returns the exit status of `ln -s target linkName`. */
  private static int createLink(String target, String linkName) {
    Path targetPath = new File(new org.apache.hadoop.fs.Path(target).toUri().getPath()).toPath();
    Path link = new File(new org.apache.hadoop.fs.Path(linkName).toUri().getPath()).toPath();
    try {
      Files.createSymbolicLink(
        Files.isDirectory(link) ? link.resolve(targetPath.getFileName()) : link,
        targetPath
      );
      return 0;
    } catch (IOException ignored) {
      return 1;
    }
  }
}
