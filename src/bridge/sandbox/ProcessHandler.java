package inputformat.sandbox;

import inputformat.instrument.HookDispatcher;
import inputformat.instrument.InterceptedCall;
import java.io.File;
import java.nio.file.InvalidPathException;

/**
 * Denies child processes, which would bypass the sandbox. Allows the commands that Hadoop and its libraries
 * run to inspect the machine or to authenticate, which ALLOWED_CALLERS identifies by the calling class.
 */
final class ProcessHandler implements HookDispatcher.HookHandler {

  /** Matches the stack frames between the code that built a command and the hook. */
  private static final String LAUNCHER_FRAMES =
    "(java|inputformat\\.(sandbox|instrument))\\..*" +
    "|org\\.apache\\.hadoop\\.(util\\.Shell(\\$\\w+)?\\.(run|runCommand|execute|execCommand)|fs\\.FileUtil\\.execCommand)";
  private static final String ALLOWED_CALLERS =
    "org\\.apache\\.hadoop\\.(util\\.(Shell\\.(isSetsidSupported|checkIsBashSupported)|SysInfo.*)" +
    "|fs\\.(DF|DU|Stat|RawLocalFileSystem\\$\\w+Status|HardLink\\.getLinkCount)\\b.*" +
    "|security\\.(ShellBased|UserGroupInformation).*|yarn\\.util\\.ProcfsBasedProcessTree.*)" +
    "|org\\.xerial\\.snappy\\.OSInfo.*" +
    "|(software\\.amazon|com\\.amazonaws)\\..*\\.ProcessCredentialsProvider.*";

  @Override
  public Object handleCall(InterceptedCall call) throws DeniedException {
    String[] command = ((String[]) call.arguments[0]).clone();
    if (!isAllowedCaller()) throw DeniedException.denyOperation("exec", String.join(" ", command));
    for (int index = 1; index < command.length; index++) command[index] = redirectArgument(command[index]);
    return command;
  }

  private static boolean isAllowedCaller() {
    for (StackTraceElement frame : new Throwable().getStackTrace()) {
      String method = frame.getClassName() + "." + frame.getMethodName();
      if (!method.matches(LAUNCHER_FRAMES)) return method.matches(ALLOWED_CALLERS);
    }
    return false;
  }

  /**
   * Redirects a path argument, so that a command such as `ls -ld PATH` works for a file that exists only in
   * the sandbox.
   */
  private static String redirectArgument(String argument) {
    File file = new File(argument);
    try {
      if (!file.isAbsolute()) return argument;
      ResolvedPath resolvedPath = ResolvedPath.resolve(Sandbox.getLayer(), file.toPath(), false);
      return resolvedPath.isRedirected ? resolvedPath.getAttributePath().toString() : argument;
    } catch (InvalidPathException ignored) {
      return argument;
    }
  }
}
