package dev.tidemark.iceberg;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.util.PartitionMap;

/** Chooses the data files that are worth rewriting: those that have lost many rows, and small ones once there are enough of like size. */
final class CompactionPlan {
    /** The share of deleted rows from which a file slows its readers. */
    private static final double TOO_MANY_DELETES = 0.1;

    private static final long SMALL = ParquetRowWriter.FULL / 8;
    private static final int ENOUGH_SMALL = 5;

    /** So much is rewritten after one commit, which keeps the next from waiting long. */
    private static final long BUDGET = ParquetRowWriter.FULL / 2;

    private CompactionPlan() {}

    static List<CommittedRowFile> of(TableMetadata table, List<CommittedRowFile> files) {
        PartitionMap<List<CommittedRowFile>> partitions = PartitionMap.create(table.specsById());
        files.forEach(each -> partitions
                .computeIfAbsent(each.file.specId(), each.file.partition(), ArrayList::new)
                .add(each));
        Set<CommittedRowFile> chosen = new LinkedHashSet<>();
        Stream<List<CommittedRowFile>> deleting = files.stream()
                .filter(each -> deletedShare(each) >= TOO_MANY_DELETES)
                .sorted(Comparator.comparingDouble(CompactionPlan::deletedShare).reversed())
                .map(List::of);
        long bytes = 0;
        for (List<CommittedRowFile> group : Stream.concat(
                        partitions.values().stream().map(CompactionPlan::small), deleting)
                .toList()) {
            if (bytes < BUDGET) {
                chosen.addAll(group);
                bytes += group.stream().mapToLong(CompactionPlan::size).sum();
            }
        }
        return List.copyOf(chosen);
    }

    private static double deletedShare(CommittedRowFile each) {
        return (double) each.deletes.stream().mapToLong(DeleteFile::recordCount).sum() / each.count();
    }

    private static long size(CommittedRowFile each) {
        return each.file.fileSizeInBytes();
    }

    /** None of them is larger than the others together, so a row is rewritten only when its file doubles. */
    private static List<CommittedRowFile> small(List<CommittedRowFile> partition) {
        List<CommittedRowFile> small = partition.stream()
                .filter(each -> size(each) < SMALL)
                .sorted(Comparator.comparingLong(CompactionPlan::size))
                .toList();
        int count = 0;
        long smaller = 0;
        for (int place = 0; place < small.size() && smaller < BUDGET; smaller += size(small.get(place++))) {
            count = size(small.get(place)) <= smaller ? place + 1 : count;
        }
        return count >= ENOUGH_SMALL ? small.subList(0, count) : List.of();
    }
}
