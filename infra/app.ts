import { App, Stack, Validations } from 'aws-cdk-lib';
import { AwsSolutionsChecks } from 'cdk-nag';
import { readConfigFile } from '../shared/deployment/config-file.ts';
import { convertConfigToProps } from './config.ts';
import { Recommender } from './recommender.ts';

// The app that cdk.json names. `cdk deploy -c stack=NAME -c config=FILE` overrides the two defaults.

const app = new App();
Validations.of(app).addPlugins(new AwsSolutionsChecks(app));
const stack = new Stack(app, app.node.tryGetContext('stack') ?? 'Alsoliked');
new Recommender(stack, 'Recommender', convertConfigToProps(stack, readConfigFile(app.node.tryGetContext('config'))));
