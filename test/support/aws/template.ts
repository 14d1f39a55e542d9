import { App, type AppProps, Stack } from 'aws-cdk-lib';
import { Recommender, type RecommenderProps } from '../../../infra/index.ts';

export const REGION = 'us-east-1';
const ACCOUNT = '123456789012';

const PSEUDO: Record<string, string> = { 'AWS::Partition': 'aws', 'AWS::Region': REGION, 'AWS::AccountId': ACCOUNT };

export function formatArn(service: string, name: string): string {
  return `arn:aws:${service}:::${name}`;
}

/** The ARN of a resource outside the stack, which the template builds from its name. */
export function formatAccountArn(service: string, resource: string): string {
  return `arn:aws:${service}:${REGION}:${ACCOUNT}:${resource}`;
}

/** A synthesized stack whose references are resolved: a resource's name is its logical id. */
export class ResolvedStack {
  readonly assetDirectory: string;
  /** The key of the output that holds the API's URL. */
  readonly urlOutputKey: string;
  private readonly resources: Record<string, { Type: string; Properties: unknown }>;

  constructor(props: RecommenderProps, appProps: AppProps) {
    const app = new App(appProps);
    new Recommender(new Stack(app, 'Alsoliked'), 'Recommender', props);
    const assembly = app.synth();
    this.assetDirectory = assembly.directory;
    const { Resources, Outputs } = assembly.getStackByName('Alsoliked').template;
    this.resources = Resources;
    [this.urlOutputKey] = Object.keys(Outputs).filter((key) => key.includes('Url'));
  }

  /** The properties of every resource of a type, by logical id. */
  all<Properties>(type: string): [string, Properties][] {
    return Object.entries(this.resources)
      .filter(([, { Type }]) => Type === `AWS::${type}`)
      .map(([id, { Properties }]) => [id, this.resolve(Properties) as Properties]);
  }

  private resolve(value: unknown): unknown {
    if (Array.isArray(value)) return value.map((entry) => this.resolve(entry));
    if (typeof value !== 'object' || value === null) return value;
    const resolved = Object.fromEntries(Object.entries(value).map(([key, entry]) => [key, this.resolve(entry)]));
    const { Ref, 'Fn::GetAtt': attribute, 'Fn::Join': join } = resolved;
    if (typeof Ref === 'string') return PSEUDO[Ref] ?? this.getPhysicalName(Ref);
    if (Array.isArray(join)) return join[1].join(join[0]);
    if (!Array.isArray(attribute)) return resolved;
    return formatArn(
      this.resources[attribute[0]].Type.split('::')[1].toLowerCase(),
      this.getPhysicalName(attribute[0]),
    );
  }

  private getPhysicalName(id: string): string {
    return this.resources[id]?.Type === 'AWS::S3::Bucket' ? id.toLowerCase() : id;
  }
}
