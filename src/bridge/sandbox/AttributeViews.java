package inputformat.sandbox;

import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.FileAttributeView;

/** File attribute views that resolve their path through the current layer on every call. */
final class AttributeViews {

  private AttributeViews() {}

  /** Returns null if the file system has no attribute view of class `type`. */
  static Object createView(Path path, Class<FileAttributeView> type, LinkOption[] options) {
    FileAttributeView realView = Files.getFileAttributeView(path, type, options);
    if (realView == null) return null;
    boolean followsLinks = options.length == 0;
    return Proxy.newProxyInstance(
      type.getClassLoader(),
      new Class<?>[] { type },
      (proxy, method, arguments) ->
        Sandbox.runUnsandboxed(() -> {
          String name = method.getName();
          if (method.getDeclaringClass() == Object.class || name.equals("name")) return invokeMethod(
            realView,
            method,
            arguments
          );
          LocalFiles.BlobAction<Object> action = file ->
            invokeMethod(Files.getFileAttributeView(file, type, options), method, arguments);
          LocalFiles files = new LocalFiles(Sandbox.getLayer());
          synchronized (files.layer) {
            if (name.matches("set.*|write|delete")) return files.changeAttributes(
              path,
              followsLinks,
              getOperationName(name),
              action
            );
            ResolvedPath file = files.resolvePath(path, followsLinks);
            try {
              return action.apply(file.getAttributePath());
            } catch (IOException error) {
              throw file.translateException(error);
            }
          }
        })
    );
  }

  private static String getOperationName(String methodName) {
    if (methodName.equals("setPermissions")) return "setPermission";
    return methodName.startsWith("set") ? methodName : "setAttribute";
  }

  private static Object invokeMethod(Object view, Method method, Object[] arguments) throws IOException {
    try {
      return method.invoke(view, arguments);
    } catch (InvocationTargetException error) {
      if (error.getCause() instanceof RuntimeException) throw (RuntimeException) error.getCause();
      if (error.getCause() instanceof IOException) throw (IOException) error.getCause();
      throw (Error) error.getCause();
    } catch (IllegalAccessException error) {
      throw new IllegalStateException(error);
    }
  }
}
