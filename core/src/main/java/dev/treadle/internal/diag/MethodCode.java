package dev.treadle.internal.diag;

import java.io.IOException;
import java.io.InputStream;
import java.lang.classfile.ClassFile;
import java.lang.classfile.CodeElement;
import java.lang.classfile.CodeModel;
import java.lang.classfile.Instruction;
import java.lang.classfile.Label;
import java.lang.classfile.MethodModel;
import java.lang.classfile.Opcode;
import java.lang.classfile.instruction.BranchInstruction;
import java.lang.classfile.instruction.ConstantInstruction;
import java.lang.classfile.instruction.FieldInstruction;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.classfile.instruction.LabelTarget;
import java.lang.classfile.instruction.LineNumber;
import java.lang.classfile.instruction.LoadInstruction;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Tells from a frame's class file what its method does, where a stack cannot. It loads no class. A class file that the
 * thread's context loader does not have counts as an empty method.
 */
public final class MethodCode {
    private static final Pattern QUEUE = Pattern.compile(".*(Queue|Deque|treadle/\\w*Channel);?");
    private static final Pattern TAKES = Pattern.compile("(take|poll|drainTo|receive|tryReceive|iterator|forEach).*");
    private static final Pattern SIGNALS = Pattern.compile("(notify|signal)(All)?|broadcast");
    private static final Pattern ONLY_READS =
            Pattern.compile("onSpinWait|get|getAcquire|compareAndSet|tryLock|is[A-Z]\\w*|interrupted|currentThread");

    private final Map<String, List<MethodModel>> classes = new HashMap<>();
    private final Map<StackTraceElement, List<Step>> methods = new HashMap<>();

    /** An instruction. If it jumps backwards, {@code loopStart} is the index of its target, and otherwise -1. */
    private record Step(Instruction instruction, int line, int loopStart) {}

    /** Tells whether the frame is in a loop that only reads, and so can only be waiting for another thread. */
    public boolean isBusyWait(StackTraceElement frame, Thread thread) {
        List<Step> steps = stepsOf(frame, thread);
        for (int end = 0; end < steps.size(); end++) {
            if (steps.get(end).loopStart() < 0) continue;
            List<Step> loop = steps.subList(steps.get(end).loopStart(), end + 1);
            if (loop.stream().anyMatch(step -> step.line() == frame.getLineNumber()))
                return loop.stream().allMatch(step -> onlyReads(step.instruction()));
        }
        return false;
    }

    /** Returns the fields of queues and channels that the frame's line reads. */
    public Set<String> queueFieldsOnLine(StackTraceElement frame, Thread thread) {
        return queueFields(stepsOf(frame, thread), frame.getLineNumber());
    }

    /** Returns the fields of the queues that the method takes from, where it names them, or null if it takes from none. */
    public @Nullable Set<String> queueFieldsTakenFrom(StackTraceElement frame, Thread thread) {
        List<Step> steps = stepsOf(frame, thread);
        Set<String> fields = null;
        for (Step step : steps) {
            if (step.instruction() instanceof InvokeInstruction call
                    && QUEUE.matcher(call.owner().asInternalName()).matches()
                    && TAKES.matcher(call.name().stringValue()).matches()) {
                if (fields == null) fields = new HashSet<>();
                fields.addAll(queueFields(steps, step.line()));
            }
        }
        return fields;
    }

    /** Tells whether the method signals a condition. */
    public boolean signals(StackTraceElement frame, Thread thread) {
        return stepsOf(frame, thread).stream()
                .anyMatch(step -> step.instruction() instanceof InvokeInstruction call
                        && SIGNALS.matcher(call.name().stringValue()).matches());
    }

    private static Set<String> queueFields(List<Step> steps, int line) {
        Set<String> fields = new HashSet<>();
        for (Step step : steps) {
            if (step.line() == line
                    && step.instruction() instanceof FieldInstruction field
                    && QUEUE.matcher(field.type().stringValue()).matches())
                fields.add(field.owner().asInternalName() + "." + field.name().stringValue());
        }
        return fields;
    }

    private static boolean onlyReads(Instruction instruction) {
        return switch (instruction) {
            case LoadInstruction _, ConstantInstruction _, BranchInstruction _ -> true;
            case FieldInstruction field -> field.opcode() == Opcode.GETFIELD || field.opcode() == Opcode.GETSTATIC;
            case InvokeInstruction call ->
                call.owner().asInternalName().startsWith("java/")
                        && ONLY_READS.matcher(call.name().stringValue()).matches();
            default -> instruction.opcode() == Opcode.LCMP;
        };
    }

    /** A frame has no descriptor, so overloads are told apart by its line. */
    private List<Step> stepsOf(StackTraceElement frame, Thread thread) {
        return methods.computeIfAbsent(frame, _ -> {
            for (MethodModel method : classes.computeIfAbsent(frame.getClassName(), name -> read(name, thread))) {
                if (!method.methodName().equalsString(frame.getMethodName())) continue;
                List<Step> steps = method.code().map(MethodCode::stepsOf).orElse(List.of());
                if (steps.stream().anyMatch(step -> step.line() == frame.getLineNumber())) return steps;
            }
            return List.of();
        });
    }

    private static List<Step> stepsOf(CodeModel code) {
        List<Step> steps = new ArrayList<>();
        Map<Label, Integer> passed = new HashMap<>();
        int line = 0;
        for (CodeElement element : code) {
            if (element instanceof LineNumber number) line = number.line();
            if (element instanceof LabelTarget target) passed.put(target.label(), steps.size());
            if (element instanceof Instruction instruction) {
                int start = element instanceof BranchInstruction jump ? passed.getOrDefault(jump.target(), -1) : -1;
                steps.add(new Step(instruction, line, start));
            }
        }
        return steps;
    }

    private static List<MethodModel> read(String className, Thread thread) {
        ClassLoader context = thread.getContextClassLoader();
        ClassLoader loader = context != null ? context : ClassLoader.getSystemClassLoader();
        try (InputStream in = loader.getResourceAsStream(className.replace('.', '/') + ".class")) {
            return in == null
                    ? List.of()
                    : ClassFile.of().parse(in.readAllBytes()).methods();
        } catch (IOException | RuntimeException unreadable) {
            return List.of();
        }
    }
}
