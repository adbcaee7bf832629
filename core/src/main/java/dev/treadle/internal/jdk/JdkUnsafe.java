package dev.treadle.internal.jdk;

import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Field;
import java.lang.reflect.Method;

/** What only the JDK's internal {@code Unsafe} can do. */
final class JdkUnsafe {
    private static final String UNSAFE = "jdk.internal.misc.Unsafe";

    private JdkUnsafe() {}

    static boolean isInitialized(Class<?> type) throws Throwable {
        return !(boolean) method("shouldBeInitialized", methodType(boolean.class, Class.class))
                .invokeExact(type);
    }

    /** Replaces a constant that no compiled code has read yet. */
    static void setStaticFinal(Field field, Object value) throws Throwable {
        Class<?> owner = Class.forName(field.getDeclaringClass().getName(), true, null);
        long offset = (long)
                method("staticFieldOffset", methodType(long.class, Field.class)).invokeExact(field);
        method("putReferenceVolatile", methodType(void.class, Object.class, long.class, Object.class))
                .invokeExact((Object) owner, offset, value);
    }

    /** Returns a getter of a reference field that does not check the class of its argument. */
    static MethodHandle getterByOffset(Field field) throws Throwable {
        long offset = offset(field.getDeclaringClass(), field.getName());
        return MethodHandles.insertArguments(
                method("getReference", methodType(Object.class, Object.class, long.class)), 1, offset);
    }

    /** Returns the offset of a field in a Java object. */
    static long offset(Class<?> type, String field) throws Throwable {
        return (long) method("objectFieldOffset", methodType(long.class, Class.class, String.class))
                .invokeExact(type, field);
    }

    static MethodHandle method(String name, MethodType type) throws Throwable {
        return JavaBase.lookup().bind(instance(), name, type);
    }

    /** Returns a handle that takes {@link #instance} first. It is quicker to make than a bound one. */
    static MethodHandle directMethod(String name, MethodType type) throws Throwable {
        MethodHandle direct = JavaBase.lookup().findVirtual(JavaBase.load(UNSAFE), name, type);
        return retype(direct, type.insertParameterTypes(0, Object.class));
    }

    /** Retypes a handle without a cast, and so without an adapter. */
    static MethodHandle retype(MethodHandle direct, MethodType type) throws Throwable {
        Method view = MethodHandle.class.getDeclaredMethod("viewAsType", MethodType.class, boolean.class);
        return (MethodHandle)
                JavaBase.lookup().unreflect(JavaBase.accessible(view)).invokeExact(direct, type, false);
    }

    static Object instance() throws Throwable {
        Class<?> unsafe = JavaBase.load(UNSAFE);
        return JavaBase.lookup()
                .findStatic(unsafe, "getUnsafe", methodType(unsafe))
                .asType(methodType(Object.class))
                .invokeExact();
    }
}
