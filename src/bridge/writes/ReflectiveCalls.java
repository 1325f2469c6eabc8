package inputformat.bridge.writes;

import inputformat.bridge.values.RecordValues;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Arrays;

/** Calls Hadoop methods that are not public, or that exist only in some Hadoop versions. */
public final class ReflectiveCalls {

  private ReflectiveCalls() {}

  /** Returns the method of `type` or of a superclass with exactly these parameter types, or null. */
  public static Method findMethod(Class<?> type, String name, Class<?>... parameterTypes) {
    for (
      Class<?> owner = type;
      owner != null;
      owner = owner.getSuperclass()
    ) for (Method method : owner.getDeclaredMethods())
      if (
        method.getName().equals(name) && Arrays.equals(method.getParameterTypes(), parameterTypes)
      ) return method;
    return null;
  }

  /** Invokes `method`, and rethrows its exception without the InvocationTargetException wrapper. */
  public static Object invokeMethod(Method method, Object target, Object... arguments) throws Throwable {
    try {
      return RecordValues.makeAccessible(method).invoke(target, arguments);
    } catch (InvocationTargetException error) {
      throw error.getCause();
    }
  }

  static Object callGetter(Object target, String name) throws Throwable {
    return invokeMethod(findMethod(target.getClass(), name), target);
  }
}
