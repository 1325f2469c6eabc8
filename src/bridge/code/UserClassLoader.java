package inputformat.bridge.code;

import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * Loads one copy of the user's classes, with separate static state. Delegates all other classes to the parent
 * loader.
 */
public final class UserClassLoader extends URLClassLoader {

  final List<Class<?>> definedClasses = new CopyOnWriteArrayList<>();
  private final UserClasses classes;

  UserClassLoader(UserClasses classes, URL[] classDirectories) {
    super(classDirectories, UserClassLoader.class.getClassLoader());
    this.classes = classes;
  }

  @Override
  protected synchronized Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
    Class<?> loadedClass = findLoadedClass(name);
    if (loadedClass != null) return loadedClass;
    byte[] bytes = classes.findBytecode(name, this);
    if (bytes == null) return getParent().loadClass(name);
    Class<?> type = defineClass(name, bytes, 0, bytes.length);
    definedClasses.add(type);
    return type;
  }

  /** Also exposes the classes compiled in memory as .class resources. */
  @Override
  public InputStream getResourceAsStream(String name) {
    byte[] bytes = classes.compiledClasses.get(name.replaceFirst("\\.class$", "").replace('/', '.'));
    return bytes == null ? super.getResourceAsStream(name) : new ByteArrayInputStream(bytes);
  }
}
