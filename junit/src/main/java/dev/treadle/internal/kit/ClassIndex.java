package dev.treadle.internal.kit;

import java.io.IOException;
import java.io.InputStream;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassModel;
import java.lang.classfile.FieldModel;
import java.lang.classfile.MethodModel;
import java.lang.classfile.constantpool.ClassEntry;
import java.lang.classfile.constantpool.MemberRefEntry;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Finds where a field or a method is declared. It reads class files, since a transformer must not load classes. */
final class ClassIndex {
    /** A member of one of the JDK's classes has no flags, and its owner is the first such class on the way up. */
    record Declaration(String owner, int flags) {
        boolean has(int flag) {
            return (flags & flag) != 0;
        }

        boolean isJdks() {
            return isJdk(owner);
        }
    }

    private record Outline(@Nullable String parent, Map<String, Integer> flags) {}

    private static final Map<ClassLoader, Map<String, Optional<Outline>>> CACHES =
            Collections.synchronizedMap(new WeakHashMap<>());

    private final ClassLoader loader;
    private final Map<String, Optional<Outline>> outlines;

    /** Takes the class that is being rewritten, which may have no file. */
    ClassIndex(ClassLoader loader, ClassModel current) {
        this.loader = loader;
        this.outlines = CACHES.computeIfAbsent(loader, _ -> new ConcurrentHashMap<>());
        outlines.put(current.thisClass().asInternalName(), Optional.of(outline(current)));
    }

    /** Returns null if a class file is missing. */
    static byte @Nullable [] read(ClassLoader loader, String internalName) {
        try (InputStream in = loader.getResourceAsStream(internalName + ".class")) {
            return in == null ? null : in.readAllBytes();
        } catch (IOException | IllegalStateException closed) {
            return null;
        }
    }

    /** Looks in the named class and its superclasses. A member whose class has no file counts as that class's. */
    Declaration find(MemberRefEntry member) {
        String key = member.name().stringValue() + member.type();
        String owner = member.owner().asInternalName();
        while (!isJdk(owner)) {
            Outline outline = outlineOf(owner).orElse(null);
            if (outline == null || outline.parent() == null) break;
            Integer flags = outline.flags().get(key);
            if (flags != null) return new Declaration(owner, flags);
            owner = outline.parent();
        }
        return new Declaration(owner, 0);
    }

    private Optional<Outline> outlineOf(String name) {
        if (outlines.containsKey(name)) return outlines.get(name);
        Optional<Outline> found = Optional.ofNullable(read(loader, name))
                .map(bytes -> outline(ClassFile.of().parse(bytes)));
        outlines.put(name, found);
        return found;
    }

    private static Outline outline(ClassModel type) {
        var flags = new HashMap<String, Integer>();
        for (FieldModel field : type.fields()) {
            flags.put(
                    field.fieldName().stringValue() + field.fieldType(),
                    field.flags().flagsMask());
        }
        for (MethodModel method : type.methods()) {
            flags.put(
                    method.methodName().stringValue() + method.methodType(),
                    method.flags().flagsMask());
        }
        return new Outline(type.superclass().map(ClassEntry::asInternalName).orElse(null), flags);
    }

    private static boolean isJdk(String internalName) {
        return internalName.startsWith("java/") || internalName.startsWith("[");
    }
}
