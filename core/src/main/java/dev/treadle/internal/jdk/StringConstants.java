package dev.treadle.internal.jdk;

import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles.Lookup;

/**
 * The thread that makes a method hot enough for HotSpot's optimizing compiler first creates every string constant of its
 * class, used or not. A thread that must never allocate has that done beforehand.
 */
final class StringConstants {
    private StringConstants() {}

    static void resolve(Class<?>... classes) {
        try {
            Lookup lookup = JavaBase.lookup();
            Class<?> type = JavaBase.load("jdk.internal.reflect.ConstantPool");
            Class<?> tag = JavaBase.load("jdk.internal.reflect.ConstantPool$Tag");
            MethodHandle poolOf = lookup.findVirtual(Class.class, "getConstantPool", methodType(type));
            MethodHandle size = lookup.findVirtual(type, "getSize", methodType(int.class));
            MethodHandle tagAt = lookup.findVirtual(type, "getTagAt", methodType(tag, int.class));
            MethodHandle stringAt = lookup.findVirtual(type, "getStringAt", methodType(String.class, int.class));
            for (Class<?> each : classes) {
                // The JVM crashes on the constants of a class that is not linked.
                Object pool = poolOf.invoke(Class.forName(each.getName(), true, each.getClassLoader()));
                for (int i = (int) size.invoke(pool) - 1; i > 0; i--) {
                    if (((Enum<?>) tagAt.invoke(pool, i)).name().equals("STRING")) stringAt.invoke(pool, i);
                }
            }
        } catch (Throwable e) {
            throw JavaBase.mismatch(e);
        }
    }
}
