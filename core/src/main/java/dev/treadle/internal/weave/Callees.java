package dev.treadle.internal.weave;

import dev.treadle.internal.weave.MethodCode.Call;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What one class alone tells about the methods that it calls. No other class may be loaded to learn more. */
final class Callees {
    /** Classes whose methods the JIT compiler turns into a few instructions, by the start of their names. */
    private static final String[] PRIMITIVE_OWNERS = {
        "java/lang/Math",
        "java/lang/StrictMath",
        "java/lang/Byte",
        "java/lang/Short",
        "java/lang/Character",
        "java/lang/Integer",
        "java/lang/Long",
        "java/lang/Float",
        "java/lang/Double",
        "java/lang/invoke/VarHandle",
        "java/lang/foreign/MemorySegment",
        "java/nio/ByteBuffer",
        "jdk/incubator/vector/",
        "kotlin/jvm/internal/Intrinsics"
    };

    private final ClassImage image;
    private final int className;
    private final Map<Integer, MethodCode> declared = new HashMap<>();

    Callees(ClassImage image) {
        this.image = image;
        className = image.name();
        for (MethodCode method : image.methods) declared.put(method.signature, method);
    }

    /** Returns the method of this class that a reference names, if it does. */
    @Nullable
    MethodCode own(int reference) {
        return image.owner(reference) == className ? namesake(reference) : null;
    }

    /** Returns the method of this class with the reference's name and descriptor, where a virtual call may land. */
    @Nullable
    MethodCode namesake(int reference) {
        return declared.get(image.signature(reference));
    }

    /** Tells whether a call is as good as none: short, and compiled into its caller. */
    boolean isTrivial(Call call) {
        if (call.opcode() == Opcodes.INVOKEDYNAMIC) return false;
        MethodCode own = own(call.reference());
        if (own != null) return own.isLeaf();
        int owner = image.owner(call.reference());
        if (image.is(owner, "java/lang/String")) {
            int name = image.signature(call.reference()) >>> 16;
            return image.is(name, "charAt") || image.is(name, "length");
        }
        for (String prefix : PRIMITIVE_OWNERS) {
            if (!image.startsWith(owner, prefix)) continue;
            // Parsing and formatting are real work.
            return !image.contains(image.signature(call.reference()) & 0xFFFF, "java/lang/String");
        }
        return false;
    }

    /** Tells whether any call from {@code first} to {@code last} is more than trivial. */
    boolean callsOut(MethodCode method, int first, int last) {
        for (Call call : method.calls) {
            if (call.pc() >= first && call.pc() <= last && !isTrivial(call)) return true;
        }
        return false;
    }
}
