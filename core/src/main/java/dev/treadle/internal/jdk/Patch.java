package dev.treadle.internal.jdk;

import java.lang.classfile.ClassBuilder;
import java.lang.classfile.ClassElement;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassModel;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.CodeElement;
import java.lang.classfile.CodeTransform;
import java.lang.classfile.MethodModel;
import java.lang.classfile.MethodTransform;
import java.lang.classfile.constantpool.ClassEntry;
import java.lang.classfile.constantpool.PoolEntry;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A change to a method of a loaded class, which {@link JdkPatches} applies. One that matches nothing is a misfit. */
public abstract class Patch {
    final String className;
    protected final String method;

    protected Patch(String className, String method) {
        this.className = className;
        this.method = method;
    }

    /** By default it selects every overload of the method. */
    protected boolean selects(MethodModel candidate) {
        return candidate.methodName().equalsString(method);
    }

    /** Returns the class through which patched code calls back. Code that names it has been patched already. */
    protected String hooksClass() {
        return JdkPatches.HOOKS_NAME;
    }

    /** Writes code at the start of the method and returns true, or returns false. */
    protected boolean prepend(CodeBuilder code) {
        return false;
    }

    /** Writes what replaces {@code element} and returns true, or returns false to keep it. */
    protected boolean replace(CodeBuilder code, CodeElement element) {
        return false;
    }

    /**
     * Returns the patched class, or null if it has all of the patches already.
     *
     * @throws IllegalStateException naming each patch that does not fit
     */
    static byte @Nullable [] applyAll(List<Patch> patches, ClassModel type) {
        var named = new HashSet<String>();
        for (PoolEntry entry : type.constantPool()) {
            if (entry instanceof ClassEntry other) named.add(other.asInternalName());
        }
        var wanted = new ArrayList<Patch>();
        for (Patch patch : patches) {
            if (!named.contains(patch.hooksClass().replace('.', '/'))) wanted.add(patch);
        }
        if (wanted.isEmpty()) return null;
        var unused = new ArrayList<>(wanted);
        byte[] patched = ClassFile.of().transformClass(type, new Methods(wanted, unused));
        if (unused.isEmpty()) return patched;
        throw new IllegalStateException("unknown code in " + unused);
    }

    @Override
    public String toString() {
        return className + "." + method;
    }

    private record Methods(List<Patch> patches, List<Patch> unused) implements ClassTransform {
        @Override
        public void accept(ClassBuilder builder, ClassElement member) {
            CodeTransform change = null;
            for (Patch patch : patches) {
                if (!(member instanceof MethodModel candidate && patch.selects(candidate))) continue;
                CodeTransform next = new Transform(patch, unused);
                change = change == null ? next : change.andThen(next);
            }
            if (change == null) builder.with(member);
            else builder.transformMethod((MethodModel) member, MethodTransform.transformingCode(change));
        }
    }

    private record Transform(Patch patch, List<Patch> unused) implements CodeTransform {
        @Override
        public void atStart(CodeBuilder code) {
            if (patch.prepend(code)) unused.remove(patch);
        }

        @Override
        public void accept(CodeBuilder code, CodeElement element) {
            if (patch.replace(code, element)) unused.remove(patch);
            else code.with(element);
        }
    }
}
