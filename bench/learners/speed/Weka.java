import java.io.FileReader;
import java.util.StringJoiner;
import weka.classifiers.AbstractClassifier;
import weka.classifiers.Classifier;
import weka.core.Instance;
import weka.core.Instances;
import weka.core.Utils;

/**
 * Usage: Weka TRAIN.arff TEST.arff REPEATS CLASS OPTIONS. Prints, as JSON, the quickest
 * fit's seconds and the predictions for the test rows.
 */
public class Weka {
  public static void main(String[] args) throws Exception {
    Instances train = read(args[0]);
    Classifier learner = null;
    long quickest = Long.MAX_VALUE;
    for (int i = 0; i < Integer.parseInt(args[2]); i++) {
      learner = AbstractClassifier.forName(args[3], Utils.splitOptions(args[4]));
      long start = System.nanoTime();
      learner.buildClassifier(train);
      quickest = Math.min(quickest, System.nanoTime() - start);
    }
    StringJoiner predictions = new StringJoiner(",", "[", "]");
    for (Instance row : read(args[1])) {
      predictions.add(Double.toString(learner.classifyInstance(row)));
    }
    System.out.println("{\"seconds\":" + quickest / 1e9 + ",\"predictions\":" + predictions + "}");
  }

  static Instances read(String path) throws Exception {
    try (FileReader file = new FileReader(path)) {
      Instances rows = new Instances(file);
      rows.setClassIndex(rows.numAttributes() - 1);
      return rows;
    }
  }
}
