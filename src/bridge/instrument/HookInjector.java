package inputformat.instrument;

import inputformat.shade.ClassReader;
import inputformat.shade.ClassVisitor;
import inputformat.shade.ClassWriter;
import inputformat.shade.Label;
import inputformat.shade.MethodVisitor;
import inputformat.shade.Opcodes;
import inputformat.shade.Type;
import inputformat.shade.commons.GeneratorAdapter;
import inputformat.shade.commons.Method;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Inserts a call to {@link HookDispatcher#interceptCall} at the start of each hooked method. No method or
 * field is added, because the JVM rejects new members in a class that is already loaded.
 */
final class HookInjector extends ClassVisitor {

  private static final Type DISPATCHER_TYPE = Type.getType(HookDispatcher.class);
  private static final Type OBJECT_TYPE = Type.getType(Object.class);
  private static final Method INTERCEPT_METHOD = Method.getMethod(
    "Object interceptCall(int, String, String, Object, Object[])"
  );
  private static final Method SELECT_ARGUMENT_METHOD = Method.getMethod(
    "Object selectArgument(Object, Object)"
  );

  private final HookGroup group;
  private final Pattern methodPattern;
  private final Set<String> missingMethods;
  private boolean hasStackMapFrames;

  private HookInjector(ClassWriter writer, HookPoint point) {
    super(Opcodes.ASM9, writer);
    group = point.group;
    methodPattern = Pattern.compile(point.methodPattern);
    missingMethods = new HashSet<>(Arrays.asList(point.requiredMethods));
  }

  static byte[] injectHooks(byte[] classBytes, HookPoint point) {
    ClassReader reader = new ClassReader(classBytes);
    ClassWriter writer = new ClassWriter(reader, ClassWriter.COMPUTE_MAXS);
    HookInjector injector = new HookInjector(writer, point);
    reader.accept(injector, 0);
    if (injector.missingMethods.isEmpty()) return writer.toByteArray();
    throw new IllegalStateException(
      "Cannot hook required methods that are missing or native: " + injector.missingMethods + "."
    );
  }

  @Override
  public void visit(
    int version,
    int access,
    String name,
    String signature,
    String superName,
    String[] interfaces
  ) {
    hasStackMapFrames = (version & 0xffff) >= Opcodes.V1_6;
    super.visit(version, access, name, signature, superName, interfaces);
  }

  @Override
  public MethodVisitor visitMethod(
    int access,
    String name,
    String descriptor,
    String signature,
    String[] exceptions
  ) {
    MethodVisitor writer = super.visitMethod(access, name, descriptor, signature, exceptions);
    if (!methodPattern.matcher(name + descriptor).lookingAt()) return writer;
    return new MethodVisitor(Opcodes.ASM9, writer) {
      @Override
      public void visitCode() {
        super.visitCode();
        missingMethods.remove(name);
        GeneratorAdapter generator = new GeneratorAdapter(writer, access, name, descriptor);
        emitInterceptCall(generator, name, descriptor);
        if (group.replacesArgument()) emitArgumentReplacement(generator);
        else emitEarlyReturn(generator, writer);
      }
    };
  }

  private void emitInterceptCall(GeneratorAdapter generator, String name, String descriptor) {
    generator.push(group.ordinal());
    generator.push(name);
    generator.push(descriptor);
    if ((generator.getAccess() & Opcodes.ACC_STATIC) != 0 || name.equals("<init>")) generator.push(
      (String) null
    );
    else generator.loadThis();
    generator.loadArgArray();
    generator.invokeStatic(DISPATCHER_TYPE, INTERCEPT_METHOD);
  }

  /**
   * Replaces the first argument, or the second in Runtime.load0, whose first argument is the calling class.
   */
  private static void emitArgumentReplacement(GeneratorAdapter generator) {
    Type[] types = generator.getArgumentTypes();
    int index = types[0].equals(Type.getType(Class.class)) ? 1 : 0;
    generator.loadArg(index);
    generator.invokeStatic(DISPATCHER_TYPE, SELECT_ARGUMENT_METHOD);
    generator.checkCast(types[index]);
    generator.storeArg(index);
  }

  private void emitEarlyReturn(GeneratorAdapter generator, MethodVisitor writer) {
    Label originalCode = generator.newLabel();
    generator.dup();
    generator.getStatic(DISPATCHER_TYPE, "PROCEED", OBJECT_TYPE);
    generator.ifCmp(OBJECT_TYPE, GeneratorAdapter.EQ, originalCode);
    generator.unbox(generator.getReturnType());
    generator.returnValue();
    generator.mark(originalCode);
    if (hasStackMapFrames) writer.visitFrame(Opcodes.F_SAME1, 0, null, 1, new Object[] {
      OBJECT_TYPE.getInternalName(),
    });
    generator.pop();
  }
}
