package dev.treadle.internal.kit;

import static java.lang.classfile.ClassFile.ACC_ABSTRACT;
import static java.lang.classfile.ClassFile.ACC_FINAL;
import static java.lang.classfile.ClassFile.ACC_SYNCHRONIZED;
import static java.lang.classfile.ClassFile.ACC_SYNTHETIC;
import static java.lang.classfile.ClassFile.ACC_VOLATILE;
import static java.lang.constant.ConstantDescs.INIT_NAME;

import dev.treadle.internal.kit.AccessSite.Kind;
import dev.treadle.internal.kit.ClassIndex.Declaration;
import java.lang.classfile.CodeElement;
import java.lang.classfile.Instruction;
import java.lang.classfile.Opcode;
import java.lang.classfile.instruction.ArrayLoadInstruction;
import java.lang.classfile.instruction.ArrayStoreInstruction;
import java.lang.classfile.instruction.FieldInstruction;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.classfile.instruction.MonitorInstruction;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Finds the instructions of one class at which threads can race. */
final class AccessFinder {
    private static final String MONITOR = "a monitor";
    private static final String ARRAY = "an array";

    /** It has switch points of its own, as the JDK's locks do. */
    private static final Pattern TREADLE_API = Pattern.compile("dev/treadle/((sync|time|junit)/)?[^/]+");

    private static final Pattern SYNCHRONIZING = Pattern.compile("java/lang/invoke/VarHandle\\..*"
            + "|java/util/concurrent/(?!locks/|TimeUnit|ThreadLocalRandom|Executors|Callable|\\w+Exception).*"
            + "|java/util/concurrent/locks/StampedLock\\.(tryOptimisticRead|validate)"
            + "|java/util/(Hashtable|Vector|Stack|Timer|TimerTask)\\..*|java/lang/StringBuffer\\..*"
            + "|java/lang/Thread\\.(interrupt|interrupted|isInterrupted|isAlive|getState)");

    private static final Pattern COLLECTION =
            Pattern.compile("java/util/(\\w*(Map|List|Set|Queue|Deque|Collection|Iterator))\\.(?!of|copyOf|entry$).*");

    private final ClassIndex index;
    private final String internalName;
    private final boolean inProject;

    /** Whether the last instruction left an array on the stack that is being filled, as for a call with varargs. */
    private boolean atNewArray;

    /** The stores into such arrays that have begun. No other thread can see those. */
    private int openInitializers;

    AccessFinder(ClassIndex index, String internalName, boolean inProject) {
        this.index = index;
        this.internalName = internalName;
        this.inProject = inProject;
    }

    /** Returns the site at the start of a synchronized method, where the monitor is held already. */
    AccessSite methodEntry() {
        return site(Kind.SYNCHRONIZING, "goes on in a synchronized method", MONITOR);
    }

    /** Takes each element of a method, in order. */
    @Nullable
    AccessSite siteOf(CodeElement element, boolean inConstructor) {
        if (!(element instanceof Instruction instruction) || fillsNewArray(instruction)) return null;
        return switch (element) {
            case MonitorInstruction monitor
            when monitor.opcode() == Opcode.MONITORENTER -> site(Kind.SYNCHRONIZING, "enters synchronized", MONITOR);
            case FieldInstruction field -> ofField(field, inConstructor);
            case InvokeInstruction call -> ofCall(call);
            case ArrayLoadInstruction _ -> site(Kind.PLAIN, "reads " + ARRAY, ARRAY);
            // JaCoCo's probes store booleans, and must not change a schedule.
            case ArrayStoreInstruction store
            when store.opcode() != Opcode.BASTORE -> site(Kind.PLAIN, "writes " + ARRAY, ARRAY);
            default -> null;
        };
    }

    /** The compiler writes {@code newarray}, and then for each element {@code dup}, the index, the value and a store. */
    private boolean fillsNewArray(Instruction instruction) {
        if (atNewArray && instruction.opcode() == Opcode.DUP) openInitializers++;
        boolean fills = instruction instanceof ArrayStoreInstruction && openInitializers > 0;
        if (fills) openInitializers--;
        atNewArray = fills || instruction.opcode() == Opcode.NEWARRAY || instruction.opcode() == Opcode.ANEWARRAY;
        return fills;
    }

    private @Nullable AccessSite ofField(FieldInstruction access, boolean inConstructor) {
        Declaration field = index.find(access.field());
        if (field.isJdks() || field.has(ACC_FINAL | ACC_SYNTHETIC)) return null;
        boolean initializes = inConstructor && access.opcode() == Opcode.PUTFIELD;
        if (initializes && field.owner().equals(internalName)) return null;
        boolean reads = access.opcode() == Opcode.GETFIELD || access.opcode() == Opcode.GETSTATIC;
        String name = simpleName(field.owner()) + "." + access.name();
        return site(
                field.has(ACC_VOLATILE) ? Kind.SYNCHRONIZING : Kind.PLAIN, (reads ? "reads " : "writes ") + name, name);
    }

    private @Nullable AccessSite ofCall(InvokeInstruction call) {
        String name = call.name().stringValue();
        String named = call.owner().asInternalName();
        if (name.equals(INIT_NAME) || TREADLE_API.matcher(named).matches()) return null;
        Declaration method = index.find(call.method());
        String action = "calls " + simpleName(named) + "." + name;
        if (method.has(ACC_SYNCHRONIZED)) return site(Kind.SYNCHRONIZING, action, MONITOR);
        String full = method.owner() + "." + name;
        if (SYNCHRONIZING.matcher(full).matches()) return site(Kind.SYNCHRONIZING, action, method.owner());
        if (COLLECTION.matcher(full).matches()) return site(Kind.CALL, action, "a collection");
        // Its implementation may be synchronized, and no switch point can come between such a method and its monitor.
        boolean isAbstract =
                method.has(ACC_ABSTRACT) || (call.opcode() == Opcode.INVOKEINTERFACE && !named.startsWith("java/"));
        return isAbstract ? site(Kind.CALL, action, named) : null;
    }

    private AccessSite site(Kind kind, String action, String subject) {
        return new AccessSite(internalName.replace('/', '.'), inProject, kind, action, subject);
    }

    private static String simpleName(String internalName) {
        return internalName.substring(internalName.lastIndexOf('/') + 1).replace('$', '.');
    }
}
